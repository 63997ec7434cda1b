-- name: has_purchases
-- A like is given to what has been read or seen, so it is no sign that a view is a mere step on the way.
SELECT NOT EXISTS (SELECT FROM {schema}.events) OR EXISTS (
    SELECT FROM {schema}.events WHERE amount > 0 AND (kind IN (
        SELECT taken FROM {schema}._taken_kinds(true) taken
        WHERE {schema}._plain_kind(taken) NOT IN ('like', 'liked', 'upvote', 'thumbsup', 'love', 'star'))) IS TRUE);

-- name: pages
SELECT pg_relation_size($1) / current_setting('block_size')::int;

-- name: in_pages
SELECT * FROM {schema}.events WHERE ctid >= $1::tid AND ctid < $2::tid;

-- name: with_items
-- The events of everybody who took one of the items, and of the guests' baskets that held one.
WITH buyers AS (
    SELECT user_id FROM {schema}.ratings WHERE item_id = ANY ($1::{schema}.item_key[]) AND $2
    UNION  -- beside stars a purchase may have no rating, so there is no index to go by
    SELECT user_id FROM {schema}.events WHERE item_id = ANY ($1::{schema}.item_key[]) AND NOT $2
), baskets AS (
    SELECT DISTINCT basket_id FROM {schema}.events
    WHERE user_id IS NULL AND amount > 0 AND item_id = ANY ($1::{schema}.item_key[])
)
SELECT * FROM {schema}.events WHERE user_id = ANY (ARRAY(TABLE buyers))
UNION ALL
SELECT * FROM {schema}.events WHERE user_id IS NULL AND basket_id = ANY (ARRAY(TABLE baskets));

-- name: taken
-- What is given back within a basket counts against it. A join hashes the kinds, where ANY would compare each in turn.
SELECT user_id, item_id, kind, CASE WHEN is_return THEN -abs(amount) ELSE amount END AS amount, happened_at, basket_id
FROM ({rows}) events
     JOIN (SELECT kind, false FROM {schema}._taken_kinds({has_purchases}) kind
           UNION ALL SELECT kind, true FROM {schema}._kinds() WHERE is_return AND weight < 0) kinds(kind, is_return) USING (kind)
WHERE amount > 0 AND NOT is_return OR basket_id IS NOT NULL AND (amount < 0 OR is_return);

-- name: packed
SELECT {packs}
FROM (SELECT user_id, item_id, kind, amount, user_id IS NULL AS is_guest,
             {schema}._event_time(happened_at, (SELECT {schema}._end_of_time())) AS time,
             coalesce(hashtextextended(basket_id, 0), 0) AS basket
      FROM ({rows}) events) wanted;
