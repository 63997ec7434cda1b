-- name: stage
CREATE TEMP TABLE itemcf_incoming ON COMMIT DROP AS
SELECT row_number() OVER () AS place, parsed.*, CASE WHEN NOT usable THEN ROW({taken})::text END AS shown
FROM {source}, LATERAL ({parsed}) parsed;

-- name: tally
SELECT count(*) FILTER (WHERE usable), count(*) FILTER (WHERE NOT usable) FROM pg_temp.itemcf_incoming;

-- name: tally_events
SELECT kind, count(*), count(*) - count(user_id), count(*) FILTER (WHERE amount < 0), count(*) FILTER (WHERE amount = 0)
FROM pg_temp.itemcf_incoming WHERE usable GROUP BY kind LIMIT $1;

-- name: latest
(SELECT DISTINCT ON (user_id, item_id) user_id, item_id, amount AS rating, happened_at AS rated_at
 FROM pg_temp.itemcf_incoming WHERE usable ORDER BY user_id, item_id, happened_at DESC NULLS LAST, place DESC) latest;

-- name: events
(SELECT * FROM pg_temp.itemcf_incoming WHERE usable) incoming;

-- name: first_bad
SELECT place, shown FROM pg_temp.itemcf_incoming WHERE NOT usable ORDER BY place LIMIT 1;

-- name: survey
SELECT usable, CASE WHEN usable THEN kind END, count(*), count(*) - count(user_id), count(*) FILTER (WHERE amount < 0),
       count(*) FILTER (WHERE amount = 0), count(happened_at)
FROM {rows} GROUP BY 1, 2 ORDER BY 1 LIMIT $1;
