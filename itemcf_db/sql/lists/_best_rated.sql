-- Candidates: the items of highest predicted rating. They are read as in _blended_scores.
CREATE OR REPLACE FUNCTION {schema}._best_rated(
    model {schema}.model, rater {schema}.user_key, basket {schema}.basket, filters {schema}.list_filters, depth int,
    fill boolean
)
RETURNS {schema}.recommendation[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    terms record := {schema}._user_terms(model, rater, basket.item_ids, basket.ratings);
    candidates {schema}.recommendation[];
BEGIN
    WITH ranked AS MATERIALIZED (
        SELECT one.*, p.rating, p.source, p.unclipped,
               row_number() OVER (ORDER BY one.ceiling DESC ROWS UNBOUNDED PRECEDING) AS place
        FROM (SELECT * FROM {schema}._prediction_ceilings(model, rater, basket, terms.baseline, terms.center, filters, depth)
              ORDER BY ceiling DESC OFFSET 0) one,
             {schema}._if_allowed(one.item_id, filters),
             {schema}._prediction(model, rater, basket.item_ids, basket.ratings, terms.baseline, terms.center, one.item_id) p
        WHERE fill IS NOT FALSE OR p.neighbors > 0
    ), bar AS (
        SELECT likely.unclipped FROM (SELECT unclipped FROM ranked LIMIT 50::bigint * depth) likely
        WHERE depth > 0
        ORDER BY 1 DESC OFFSET greatest(depth - 1, 0) LIMIT 1
    )
    SELECT ARRAY(
        SELECT {schema}._candidate(item_id, rating, source)
        FROM (SELECT * FROM ranked LIMIT (SELECT place FROM ranked WHERE ceiling < (TABLE bar) LIMIT 1)) reached
        ORDER BY unclipped DESC, item_id LIMIT depth)
    INTO candidates;
    RETURN candidates;
END
$$;
