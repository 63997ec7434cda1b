-- name: stage
CREATE TEMP TABLE itemcf_incoming ON COMMIT DROP AS TABLE {schema}.events WITH NO DATA;

-- name: insert
INSERT INTO {schema}.events ({columns}) SELECT {columns} FROM {source} ORDER BY user_id, item_id;

-- name: learn_kinds
SELECT {schema}._learn_kinds($1::text[]), {schema}._begin_events(NULL);

-- name: end_of_time
SELECT {schema}._end_of_time();

-- name: count_all
INSERT INTO {schema}.ratings (user_id, item_id, rating, rated_at) SELECT * FROM {schema}._event_pairs() ORDER BY 1, 2;

-- name: merge
-- An event that the source holds n times is stored at least n times. With $1, its rows are totals, which replace
-- the stored rows that have neither a time nor a basket.
WITH stored AS (
    SELECT e.* FROM (SELECT DISTINCT user_id, item_id FROM {source} WHERE user_id IS NOT NULL) pair, LATERAL (
        SELECT {columns}, ctid FROM {schema}.events WHERE user_id = pair.user_id AND item_id = pair.item_id OFFSET 0) e
    UNION ALL
    SELECT e.* FROM (SELECT DISTINCT basket_id FROM {source} WHERE user_id IS NULL) guest, LATERAL (
        SELECT {columns}, ctid FROM {schema}.events WHERE user_id IS NULL AND basket_id = guest.basket_id OFFSET 0) e
), compared AS (
    SELECT {columns}, count(*) - count(ctid) AS wanted, count(ctid) AS held,
           array_agg(ctid) FILTER (WHERE $1 AND ctid IS NOT NULL) AS places
    FROM (TABLE stored UNION ALL SELECT {columns}, NULL FROM {source}) both_sides
    GROUP BY {columns} HAVING count(*) <> 2 * count(ctid)
), replaced AS (
    DELETE FROM {schema}.events WHERE ctid = ANY (ARRAY(
        SELECT unnest(places[wanted + 1:]) FROM compared WHERE kind = 'purchase' AND happened_at IS NULL AND basket_id IS NULL))
)
INSERT INTO {schema}.events ({columns})
SELECT {columns} FROM compared, generate_series(1, wanted - held) ORDER BY user_id, item_id;
