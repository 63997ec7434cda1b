-- name: prepare_session
SET temp_buffers = '2GB';
SET max_parallel_workers_per_gather = 0;
CREATE TEMP TABLE itemcf_first ();  -- the temporary schema comes into being with its first table

-- name: temporary_schema
SELECT pg_my_temp_schema()::regnamespace::text;

-- name: clear_up
-- A pooler keeps the server's session after ours ends.
DISCARD ALL;
