-- name: describe
SELECT * FROM ({query}
) q LIMIT 0;

-- name: type_name
SELECT typname FROM pg_type WHERE oid = $1;

-- name: count
SELECT count(*) FROM ({query}
) q;

-- name: stage
SET LOCAL timezone = 'UTC';
CREATE TEMP TABLE itemcf_incoming ON COMMIT DROP AS
SELECT row_number() OVER () AS place, parsed.*,
       CASE WHEN usable THEN {rated_at}::timestamptz END AS rated_at,
       CASE WHEN NOT usable THEN ROW({taken})::text END AS shown
FROM ({query}
     ) q ({aliases}), LATERAL ({parsed}) parsed;

-- name: from_epoch
to_timestamp(CASE WHEN abs({time}) < 1e11 THEN {time} ELSE {time} / 1e3 END);

-- name: parse_text
SELECT user_id, item_id, rating, user_id IS NOT NULL AS usable
FROM {schema}._as_rating({user}::text, {item}::text, {rating}::text, NULL);

-- name: parse_typed
SELECT {user_id} AS user_id, {item_id} AS item_id, value AS rating,
       ({user_fits} AND {item_fits} AND value BETWEEN {low} AND {high}) IS TRUE AS usable
-- By way of text, so that a real 3.7 stays 3.7.
FROM (SELECT CASE WHEN {rating} BETWEEN -{limit} AND {limit} THEN {rating}::text::float8 END AS value) number;

-- name: tally
SELECT count(*) FILTER (WHERE usable), count(*) FILTER (WHERE NOT usable) FROM pg_temp.itemcf_incoming;

-- name: latest
(SELECT DISTINCT ON (user_id, item_id) * FROM pg_temp.itemcf_incoming WHERE usable
 ORDER BY user_id, item_id, rated_at DESC NULLS LAST, place DESC) latest;

-- name: first_bad
SELECT place, shown FROM pg_temp.itemcf_incoming WHERE NOT usable ORDER BY place LIMIT 1;
