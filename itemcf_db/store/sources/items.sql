-- name: latest
-- Of a repeated id: its last row, last tags and commonest title.
(SELECT DISTINCT ON (item_id) item_id, available, boost,
        first_value(tags) OVER (PARTITION BY item_id ORDER BY tags = ARRAY[]::text[], place DESC) AS tags,
        first_value(title) OVER (PARTITION BY item_id ORDER BY uses DESC, place DESC) AS title
 FROM (SELECT *, count(title) OVER (PARTITION BY item_id, title) AS uses
       FROM (SELECT parsed.*, row_number() OVER () AS place FROM {source}, LATERAL ({parsed}) parsed) numbered
       WHERE usable) counted
 ORDER BY item_id, place DESC);

-- name: tally
SELECT count(*) FILTER (WHERE usable), count(*) FILTER (WHERE NOT usable) FROM {source}, LATERAL ({parsed}) parsed;

-- name: merge
-- A row that is right already is not even locked.
INSERT INTO {schema}.items ({columns})
SELECT * FROM (SELECT {columns} FROM {latest} latest EXCEPT SELECT {columns} FROM {schema}.items) changed ORDER BY item_id
ON CONFLICT (item_id) DO UPDATE SET ({columns}) = ROW({new});

-- name: mirror
-- An item that has left the source is kept, as unavailable: with no row at all it would be listed.
-- One that is in use and has no row had left before we came.
WITH latest AS {latest}, left_it AS (
    UPDATE {schema}.followed_items f SET has_left = true
    WHERE NOT has_left AND NOT EXISTS (SELECT FROM latest WHERE latest.item_id = f.item_id) RETURNING item_id
), left_before AS (
    INSERT INTO {schema}.followed_items (item_id, has_left)
    SELECT item_id, true FROM (
        SELECT item_id FROM {schema}.item_stats UNION ({rated})
        EXCEPT SELECT item_id FROM {schema}.items
        EXCEPT SELECT item_id FROM {schema}.followed_items
        EXCEPT SELECT item_id FROM latest) unlisted
    RETURNING item_id
), hidden AS (
    INSERT INTO {schema}.items (item_id, available) SELECT item_id, false FROM left_before ON CONFLICT DO NOTHING
), joined_it AS (
    INSERT INTO {schema}.followed_items (item_id)
    SELECT item_id FROM latest EXCEPT SELECT item_id FROM {schema}.followed_items WHERE NOT has_left
    ON CONFLICT (item_id) DO UPDATE SET has_left = false
), withdrawn AS (
    UPDATE {schema}.items SET available = false WHERE item_id IN (TABLE left_it)
), wanted AS (
    SELECT latest.item_id, {title} AS title, {tags} AS tags, {available} AS available, {boost} AS boost
    FROM latest LEFT JOIN {schema}.items stored USING (item_id) LEFT JOIN {schema}.followed_items claim USING (item_id)
)
INSERT INTO {schema}.items (item_id, title, tags, available, boost)
SELECT * FROM (TABLE wanted EXCEPT SELECT item_id, title, tags, available, boost FROM {schema}.items) changed
ORDER BY item_id
ON CONFLICT (item_id) DO UPDATE
SET title = excluded.title, tags = excluded.tags, available = excluded.available, boost = excluded.boost;
