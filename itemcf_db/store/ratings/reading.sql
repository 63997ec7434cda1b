-- name: table_bytes
SELECT pg_relation_size($1);

-- name: cuts
SELECT DISTINCT unnest(percentile_disc($1::float8[]) WITHIN GROUP (ORDER BY user_id))
FROM {schema}.ratings TABLESAMPLE SYSTEM (0.5) ORDER BY 1;

-- name: has_times
SELECT EXISTS (SELECT FROM {schema}.ratings WHERE rated_at IS NOT NULL);

-- name: by_index
-- Each index gives the order of the grouping below.
SET LOCAL enable_hashagg = off;
SET LOCAL enable_sort = off;
SET LOCAL max_parallel_workers_per_gather = 0;

-- name: groups
SELECT {group}, {members}, string_agg(float8send(rating), NULL), {times}
FROM {schema}.ratings WHERE {wanted} GROUP BY 1 ORDER BY 1;

-- name: times
string_agg(timestamptz_send({schema}._event_time(rated_at, (SELECT {schema}._end_of_time()))), NULL);
