-- For each user who may have a personal score for the item: the sum of _score_terms, from the item's side.
-- `taste` has the content too. `next` is only a bound, and so is `taste` where it `is_rough`.
CREATE OR REPLACE FUNCTION {schema}._audience_bounds(model {schema}.model, target {schema}.item_key)
RETURNS TABLE (rater {schema}.user_key, taste float8, next float8, is_rough boolean)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET enable_seqscan = on
SET enable_bitmapscan = on
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    most_liked CONSTANT int := ({schema}._history_limits()).liked;
    last_place CONSTANT int := ({schema}._history_limits()).places;
    end_of_time timestamptz := {schema}._end_of_time();
    open_kinds text[] := ARRAY(SELECT * FROM {schema}._open_kinds(model));
    has_stars boolean := {schema}._has_stars();
BEGIN
    RETURN QUERY
    WITH naming AS (
        SELECT item_id, weights[place]::float8 AS weight, place, false AS is_next
        FROM {schema}.weight_lists, array_position(neighbor_ids, target) place WHERE target = ANY (neighbor_ids)
        UNION ALL  -- these have half of the budget
        SELECT item_id, model.content_weight * weights[place], CASE place WHEN 1 THEN 1 ELSE 2 * place END, false
        FROM {schema}.content_lists, array_position(neighbor_ids, target) place WHERE target = ANY (neighbor_ids)
        UNION ALL
        SELECT item_id, model.next_weight * weights[place], place, true
        FROM {schema}.next_lists, array_position(neighbor_ids, target) place
        WHERE target = ANY (neighbor_ids) AND model.next_weight > 0
    ), reached AS (
        SELECT r.user_id, array_agg(term) FILTER (WHERE NOT is_next) AS terms,
               array_agg(place) FILTER (WHERE NOT is_next) AS places, max(term) FILTER (WHERE is_next) AS best_step,
               max({schema}._event_time(r.rated_at, end_of_time)) FILTER (WHERE is_next) AS stepped_at
        FROM naming, LATERAL (
                 SELECT user_id, rating, NULL::timestamptz AS rated_at FROM {schema}.ratings
                 WHERE item_id = naming.item_id AND NOT is_next  -- from the index alone
                 UNION ALL
                 SELECT user_id, rating, rated_at FROM {schema}.ratings WHERE item_id = naming.item_id AND is_next
                 OFFSET 0) r,
             LATERAL (SELECT {schema}._preference(model, r.rating) * weight AS term) one
        WHERE {schema}._is_like(model, r.rating)
        GROUP BY r.user_id
    ), apart AS (  -- events that `ratings` does not show
        SELECT user_id FROM {schema}.uncounted
        UNION SELECT user_id FROM {schema}.events WHERE has_stars
    )
    SELECT reached.user_id,
           coalesce((SELECT sum(term) FROM unnest(terms, places) one(term, place)
                     WHERE place <= model.score_budget / least(liked.count, 100)
                       AND (term > 0 OR liked.count <= most_liked)), 0)
               / least(liked.count, most_liked)::float8 ^ model.history_power,
           coalesce(best_step * 0.6 ^ nullif(later.count, last_place), 0), liked.count > most_liked
    FROM reached,
         LATERAL (SELECT count(*) FROM {schema}.ratings r
                  WHERE r.user_id = reached.user_id AND {schema}._is_like(model, r.rating)) liked,
         LATERAL (SELECT count(*) FROM (
             SELECT FROM {schema}.ratings r
             WHERE r.user_id = reached.user_id AND best_step IS NOT NULL AND {schema}._is_like(model, r.rating)
               AND r.rated_at > stepped_at AND r.rated_at <= end_of_time LIMIT last_place) few) later,
         {schema}._is_open(reached.user_id, target, open_kinds) own
    WHERE reached.user_id NOT IN (SELECT user_id FROM apart WHERE user_id IS NOT NULL) AND own.is_open
    UNION ALL
    SELECT user_id, 'infinity', 0, true FROM apart WHERE user_id IS NOT NULL;
END
$$;
