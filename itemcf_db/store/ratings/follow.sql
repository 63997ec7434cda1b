-- name: find_table
SELECT format('%I.%I', n.nspname, c.relname), c.relkind = 'p'
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND NOT (n.nspname = $2 AND c.relname = 'ratings')
  AND c.oid = CASE WHEN to_regclass(quote_ident($1)) IS NULL THEN to_regclass($1) ELSE to_regclass(quote_ident($1)) END;

-- name: followed
SELECT source::text, tgargs FROM {schema}.followed JOIN pg_trigger ON tgrelid = source AND tgname = $1;

-- name: may_read
SELECT * FROM {table} LIMIT 0;

-- name: register
INSERT INTO {schema}.followed (source) VALUES ($1::regclass);

-- name: create_trigger
CREATE OR REPLACE TRIGGER {name} AFTER {event} ON {table} {level} EXECUTE FUNCTION {schema}._follow({arguments});

-- name: take_snapshot
SELECT 1;

-- name: reading_query
SELECT {schema}._read_followed($1, $2::text[]);

-- name: copy
SET LOCAL timezone = 'UTC';
SET LOCAL datestyle = 'ISO';
SET LOCAL extra_float_digits = 1;
-- Arrivals below zero put these rows before any that a trigger adds.
INSERT INTO {schema}.followed_rows (user_id, item_id, rating, rated_at, copies, arrival)
SELECT user_id, item_id, rating, rated_at, count(*), max(place) - 2 ^ 52
FROM (SELECT parsed.*, row_number() OVER () AS place
      FROM ({texts} OFFSET 0) texts,
           {schema}._as_rating(user_text, item_text, rating_text, {schema}._as_time(time_text)) parsed) numbered
GROUP BY 1, 2, 3, 4;

-- name: write_ratings
INSERT INTO {schema}.ratings (user_id, item_id, rating, rated_at)
SELECT DISTINCT ON (user_id, item_id) user_id, item_id, rating, rated_at
FROM {schema}.followed_rows WHERE user_id IS NOT NULL
ORDER BY user_id, item_id, rated_at DESC NULLS LAST, arrival DESC
ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, rated_at = excluded.rated_at;

-- name: drop_rechecks
DELETE FROM {schema}.follow_backlog b USING {schema}.followed_rows f
WHERE (b.change).copies = 0 AND (b.change).user_id = f.user_id AND (b.change).item_id = f.item_id;

-- name: mark_copied
UPDATE {schema}.followed SET copied = true;

-- name: unusable_rows
SELECT coalesce(sum(copies), 0)::bigint FROM {schema}.followed_rows WHERE user_id IS NULL;

-- name: has_backlog
SELECT EXISTS (SELECT FROM {schema}.follow_backlog);

-- name: apply_backlog
SELECT {schema}._apply_backlog();

-- name: drop_triggers
-- Dropping a trigger takes the table's owner, but dropping its function takes only us.
DROP FUNCTION {schema}._follow CASCADE;

-- name: clear_rows
-- If $1 is the table that was followed, its pairs are looked at again after the next copy.
WITH waiting AS (DELETE FROM {schema}.follow_backlog RETURNING (change).*),
     counted AS (DELETE FROM {schema}.followed_rows RETURNING *)
INSERT INTO {schema}.follow_backlog
SELECT (user_id, item_id, 0, NULL, 0)::{schema}.followed_change
FROM (SELECT user_id, item_id FROM waiting UNION SELECT user_id, item_id FROM counted) pairs
WHERE user_id IS NOT NULL AND EXISTS (SELECT FROM {schema}.followed WHERE source = $1::regclass);

-- name: unregister
DELETE FROM {schema}.followed;
