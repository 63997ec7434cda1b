-- name: stage_ratings
CREATE TEMP TABLE itemcf_incoming ON COMMIT DROP AS TABLE {schema}.ratings WITH NO DATA;

-- name: insert_ratings
INSERT INTO {schema}.ratings (user_id, item_id, rating, rated_at) SELECT user_id, item_id, rating, rated_at FROM {source};

-- name: merge_ratings
-- A stored pair gives way unless both rows have times and its own is the later.
INSERT INTO {schema}.ratings AS old (user_id, item_id, rating, rated_at)
SELECT user_id, item_id, rating, rated_at FROM {source}
ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, rated_at = excluded.rated_at
WHERE (excluded.rated_at < old.rated_at) IS NOT TRUE
  AND (excluded.rating <> old.rating
       OR excluded.rated_at IS NOT NULL AND excluded.rated_at IS DISTINCT FROM old.rated_at);

-- name: stage_items
CREATE TEMP TABLE itemcf_incoming ON COMMIT DROP AS SELECT {columns} FROM {schema}.items LIMIT 0;

-- name: merge_items
INSERT INTO {schema}.items AS old ({columns}) SELECT * FROM pg_temp.itemcf_incoming
ON CONFLICT (item_id) DO UPDATE SET ({columns}) = ROW({new})
WHERE ROW({old}) IS DISTINCT FROM ROW({new});
