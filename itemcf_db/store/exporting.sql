-- name: plain_output
SET LOCAL timezone = 'UTC';
SET LOCAL datestyle = 'ISO';
SET LOCAL extra_float_digits = 1;

-- name: copy_out
COPY (SELECT {values} FROM {schema}.{relation} r {order}) TO STDOUT (FORMAT csv);

-- name: no_formula
CASE WHEN {text} ~ {formula} THEN '''' || {text} ELSE {text} END;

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

-- name: barred_tags
-- A bar at the end keeps a lone tag with a comma, or tags in brackets, from being read back as a list.
(array_to_string(tags, '|')
 || CASE WHEN cardinality(tags) = 1 AND tags[1] ~ '[,;]' OR tags[cardinality(tags)] ~ '[]}}]$' THEN '|' ELSE '' END);

-- name: has_any
SELECT EXISTS (SELECT FROM {schema}.{relation} WHERE {test});

-- name: sent
SELECT user_id::{user_type}, array_agg(DISTINCT item_id::{item_type}) FROM {table} GROUP BY 1;
