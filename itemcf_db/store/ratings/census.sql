-- name: distinct
-- A column's distinct values, hopping through its index instead of reading every rating.
WITH RECURSIVE hop(id) AS (
    (SELECT {column} FROM {schema}.ratings ORDER BY 1 LIMIT 1)
    UNION ALL
    SELECT (SELECT {column} FROM {schema}.ratings WHERE {column} > hop.id ORDER BY 1 LIMIT 1)
    FROM hop WHERE hop.id IS NOT NULL
)
SELECT id FROM hop WHERE id IS NOT NULL;

-- name: count
SELECT count(*), (SELECT count(*) FROM ({users}) u), (SELECT count(*) FROM ({items}) i),
       count(*) FILTER (WHERE rating NOT BETWEEN $1 AND $2 AND rating IS DISTINCT FROM (SELECT unrated FROM {schema}.model))
FROM {schema}.ratings;

-- name: estimate
SELECT greatest(reltuples, 0) FROM pg_class WHERE oid = $1::regclass;

-- name: is_in_use
SELECT EXISTS (SELECT FROM {schema}.ratings) OR EXISTS (SELECT FROM {schema}.model)
    OR EXISTS (SELECT FROM {schema}.events);

-- name: has_stars
SELECT {schema}._has_stars();
