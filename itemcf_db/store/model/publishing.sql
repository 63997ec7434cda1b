-- name: delete_some
DELETE FROM {schema}.{table} WHERE {id} = ANY ($1::{schema}.{key}[]);

-- name: item_key_oid
SELECT pg_typeof(NULL::{schema}.item_key)::oid;
