-- name: plain_output
SET LOCAL timezone = 'UTC';
SET LOCAL datestyle = 'ISO';
SET LOCAL extra_float_digits = 1;

-- name: copy_out
COPY (SELECT {values} FROM {schema}.{relation} r {order}) TO STDOUT (FORMAT csv);

-- name: no_formula
CASE WHEN {text} ~ {formula} THEN '''' || {text} ELSE {text} END;

-- name: barred_tags
-- A bar at the end keeps a lone tag with a comma, or tags in brackets, from being read back as a list.
(array_to_string(tags, '|')
 || CASE WHEN cardinality(tags) = 1 AND tags[1] ~ '[,;]' OR tags[cardinality(tags)] ~ '[]}}]$' THEN '|' ELSE '' END);

-- name: has_any
SELECT EXISTS (SELECT FROM {schema}.{relation} WHERE {test});
