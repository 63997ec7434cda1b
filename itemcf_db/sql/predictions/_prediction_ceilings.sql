-- The items that could be among the best `depth`, each with a rating that its prediction cannot pass. That is what the
-- user's best few votes would make, were each as similar as the item's nearest neighbour. NULL but for the estimator `offset`.
CREATE OR REPLACE FUNCTION {schema}._prediction_ceilings(
    model {schema}.model, rater {schema}.user_key, basket {schema}.basket, user_baseline float8, user_center float8,
    filters {schema}.list_filters, depth int
)
RETURNS TABLE (item_id {schema}.item_key, ceiling float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    WITH best_votes AS MATERIALIZED (
        SELECT row_number() OVER best_first AS count, sum(vote) OVER best_first AS total
        FROM (SELECT {schema}._on_scale(model, h.rating) - s.center - user_center AS vote
              FROM {schema}._history(rater, basket.item_ids, basket.ratings) h JOIN {schema}.item_stats s USING (item_id)
              ORDER BY vote DESC LIMIT model.neighbors) votes
        WHERE vote > 0 WINDOW best_first AS (ORDER BY vote DESC ROWS UNBOUNDED PRECEDING)
    ), gains AS (  -- for each hundredth of similarity, with room for the rounding of stored votes
        SELECT ARRAY(SELECT (SELECT coalesce(max(total / (count + model.damping * 100 / step)), 0) FROM best_votes)
                            + 1e-6 * (abs(model.low) + abs(model.high))
                     FROM generate_series(1, 100) step) AS by_step
    ), items AS (
        SELECT s.item_id, s.bias, s.center, l.similarities[1] AS nearest
        FROM {schema}.similarity_lists l, LATERAL (SELECT * FROM {schema}.item_stats WHERE item_id = l.item_id OFFSET 0) s
        WHERE filters.include IS NULL
        UNION ALL  -- an item with no neighbours is predicted by its bias alone
        (SELECT s.item_id, s.bias, s.center, NULL FROM {schema}.item_stats s, {schema}._if_allowed(s.item_id, filters)
         WHERE filters.include IS NULL
           AND s.item_id NOT IN (SELECT unnest(ARRAY(SELECT item_id FROM {schema}.similarity_lists)))  -- always hashed
         ORDER BY s.bias DESC, s.item_id LIMIT depth)
        UNION ALL
        SELECT s.item_id, s.bias, s.center, (SELECT l.similarities[1] FROM {schema}.similarity_lists l WHERE l.item_id = s.item_id)
        FROM {schema}.item_stats s WHERE s.item_id = ANY (filters.include)
    )
    SELECT item_id, CASE WHEN model.estimator = 'offset' THEN greatest(
               user_baseline + bias + 1e-9,
               user_center + center + (SELECT by_step FROM gains)[ceil(100 * nearest::float8)]) END
    FROM items
$$;
