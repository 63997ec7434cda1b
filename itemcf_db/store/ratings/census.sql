-- name: distinct
-- A column's distinct values, hopping through its index instead of reading every rating.
WITH RECURSIVE hop(id) AS (
    (SELECT {column} FROM {schema}.ratings ORDER BY 1 LIMIT 1)
    UNION ALL
    SELECT (SELECT {column} FROM {schema}.ratings WHERE {column} > hop.id ORDER BY 1 LIMIT 1)
    FROM hop WHERE hop.id IS NOT NULL
)
SELECT id FROM hop WHERE id IS NOT NULL;

-- name: count_rated
SELECT count(*) FROM unnest($1::{schema}.item_key[]) id
WHERE (SELECT true FROM {schema}.ratings r WHERE r.item_id = id LIMIT 1);

-- name: off_scale
count(*) FILTER (WHERE rating NOT BETWEEN $1 AND $2 AND rating IS DISTINCT FROM (SELECT unrated FROM {schema}.model));

-- name: count
SELECT count(*), (SELECT count(*) FROM ({users}) u), (SELECT count(*) FROM ({items}) i), {off_scale}
FROM {schema}.ratings;

-- name: has_unlisted_changes
-- A bulk change, or a forgotten user.
SELECT EXISTS (SELECT FROM {schema}.changes WHERE item_id IS NULL);

-- name: count_from_the_model
WITH users AS (
    SELECT ratings, off_scale FROM {schema}.user_stats s
    WHERE NOT EXISTS (SELECT FROM {schema}.changes c WHERE c.user_id = s.user_id)
    UNION ALL
    SELECT own.* FROM (SELECT DISTINCT user_id FROM {schema}.changes) c, LATERAL (
        SELECT count(*), {off_scale} FROM {schema}.ratings r WHERE r.user_id = c.user_id) own
), items AS (
    SELECT FROM {schema}.item_stats s
    WHERE s.ratings > 0 AND NOT EXISTS (SELECT FROM {schema}.changes c WHERE c.item_id = s.item_id AND c.user_id IS NOT NULL)
    UNION ALL
    SELECT FROM (SELECT DISTINCT item_id FROM {schema}.changes WHERE user_id IS NOT NULL) c
    WHERE (SELECT true FROM {schema}.ratings r WHERE r.item_id = c.item_id LIMIT 1)
)
SELECT coalesce(sum(ratings), 0)::bigint, count(*) FILTER (WHERE ratings > 0), (SELECT count(*) FROM items),
       coalesce(sum(off_scale), 0)::bigint
FROM users;

-- name: estimate
SELECT greatest(reltuples, 0) FROM pg_class WHERE oid = $1::regclass;

-- name: is_in_use
SELECT EXISTS (SELECT FROM {schema}.ratings) OR EXISTS (SELECT FROM {schema}.model)
    OR EXISTS (SELECT FROM {schema}.events);

-- name: has_stars
SELECT {schema}._has_stars();

-- name: count_events
SELECT count(*) FROM {schema}.events;

-- name: has_values
SELECT {schema}._has_values();
