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
    most CONSTANT {schema}.history_limits := {schema}._history_limits();
    end_of_time timestamptz := {schema}._end_of_time();
    open_kinds text[] := ARRAY(SELECT * FROM {schema}._open_kinds(model));
    are_apart boolean := EXISTS (SELECT FROM {schema}.events) AND {schema}._has_stars();
BEGIN
    RETURN QUERY
    WITH naming AS MATERIALIZED (
        SELECT * FROM {schema}._naming(model, target)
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
        UNION SELECT user_id FROM {schema}.events WHERE are_apart AND item_id IN (SELECT item_id FROM naming)
        UNION SELECT user_id FROM reached WHERE are_apart AND EXISTS (SELECT FROM {schema}.events e WHERE e.user_id = reached.user_id)
    )
    SELECT reached.user_id,
           coalesce((SELECT sum(term) FROM unnest(terms, places) one(term, place)
                     WHERE place <= model.score_budget / least(liked.count, most.sharers)
                       AND (term > 0 OR liked.count <= most.liked)), 0)
               / least(liked.count, most.liked)::float8 ^ model.history_power,
           coalesce(best_step * most.decay ^ nullif(later.count, most.places), 0), liked.count > most.liked
    FROM reached,
         LATERAL (SELECT count(*) FROM {schema}.ratings r
                  WHERE r.user_id = reached.user_id AND {schema}._is_like(model, r.rating)) liked,
         LATERAL (SELECT count(*) FROM (
             SELECT FROM {schema}.ratings r
             WHERE r.user_id = reached.user_id AND best_step IS NOT NULL AND {schema}._is_like(model, r.rating)
               AND r.rated_at > stepped_at AND r.rated_at <= end_of_time LIMIT most.places) few) later,
         {schema}._is_open(reached.user_id, target, open_kinds) own
    WHERE reached.user_id NOT IN (SELECT user_id FROM apart WHERE user_id IS NOT NULL) AND own.is_open
    UNION ALL
    SELECT user_id, 'infinity', 0, true FROM apart WHERE user_id IS NOT NULL;
END
$$;
