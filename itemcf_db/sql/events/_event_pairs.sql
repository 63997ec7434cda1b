-- What each pair's events add up to: the sum of weight * amount, less the share that was returned.
-- A dislike, or the return of everything, makes it negative until the item is taken again.
-- DuckDB runs this too, for a first load, so it keeps to the SQL that both know.
CREATE OR REPLACE FUNCTION {schema}._event_pairs()
RETURNS TABLE (user_id {schema}.user_key, item_id {schema}.item_key, rating float8, rated_at timestamptz)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT user_id, item_id,
           CASE WHEN disliked_at >= taken_at OR returned_at >= taken_at AND returned >= taken * (1 - 1e-9)  -- 1.1 + 2.2 > 3.3
                THEN -least(against, 1e15)
                WHEN returned > 0 AND taken > 0
                THEN least(looked + greatest(strength * (1 - returned / taken), one_taken), 1e15)
                ELSE least(looked + strength, 1e15) END AS rating,
           rated_at
    FROM (
        SELECT user_id, item_id,
               greatest(sum(weight * amount) FILTER (WHERE is_look), 0) AS looked,
               coalesce(sum(weight * amount) FILTER (WHERE is_taking), 0) AS strength,
               coalesce(sum(amount) FILTER (WHERE is_taking), 0) AS taken,
               max(weight * least(amount, 1)) FILTER (WHERE is_taking) AS one_taken,
               coalesce(max(moment) FILTER (WHERE is_taking), '-infinity') AS taken_at,
               sum(abs(amount)) FILTER (WHERE is_return) AS returned,
               max(moment) FILTER (WHERE is_return) AS returned_at,
               max(moment) FILTER (WHERE is_dislike) AS disliked_at,
               greatest(sum(abs(weight * amount)) FILTER (WHERE is_return OR is_dislike), 1) AS against,
               coalesce(nullif(max(moment) FILTER (WHERE weight > 0 AND amount > 0), '-infinity'), max(happened_at)) AS rated_at
        FROM (
            SELECT e.user_id, e.item_id, e.amount, e.happened_at, k.weight,
                   {schema}._event_time(e.happened_at, (SELECT {schema}._end_of_time())) AS moment,
                   k.weight > 0 AND e.amount > 0 AND k.uses_up AS is_taking,
                   k.weight > 0 AND NOT k.uses_up AS is_look,
                   k.weight > 0 AND e.amount < 0 AND k.uses_up OR k.weight < 0 AND k.is_return AND e.amount <> 0 AS is_return,
                   k.weight < 0 AND NOT k.is_return AS is_dislike
            FROM {schema}.events e JOIN {schema}._kinds() k ON k.kind = e.kind
            WHERE e.user_id IS NOT NULL
        ) weighed
        GROUP BY user_id, item_id
    ) summed
$$;
