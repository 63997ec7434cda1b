-- name: parse_name
SELECT parse_ident($1);

-- name: exists
SELECT to_regclass($1) IS NOT NULL;

-- name: create_lists
CREATE TABLE {table} ({columns});
ALTER TABLE {table} REPLICA IDENTITY FULL;  -- or a publication FOR ALL TABLES would refuse to empty it

-- name: empty_lists
SELECT {columns} FROM {table} LIMIT 0;  -- only a table of lists is emptied
DELETE FROM {table};

-- name: copy_lists
COPY {table} ({columns}) FROM STDIN;

-- name: sent
SELECT user_id::{user_type}, array_agg(DISTINCT item_id::{item_type}) FROM {table}
WHERE $1::{user_type}[] IS NULL OR user_id::{user_type} = ANY ($1::{user_type}[]) GROUP BY 1;
