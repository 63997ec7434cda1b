-- name: as_owner
-- A source is read with the rights of the schema's owner, whoever asks.
SELECT set_config('role', $1, true);

-- name: search_path
SELECT set_config('search_path', $1, true);

-- name: current_search_path
SELECT coalesce(string_agg(quote_ident(name), ', '), '') FROM unnest(current_schemas(false)) name WHERE name !~ '^pg_temp';

-- name: drop_claims
DELETE FROM {schema}.followed_owners;
DELETE FROM {schema}.follow_queue;

-- name: drop_item_claims
DELETE FROM {schema}.followed_items;

-- name: make_way_for_events
-- All of the followed ratings go before the first event comes, or they would make this a schema of stars.
DELETE FROM {schema}.ratings WHERE (user_id, item_id) IN (
    SELECT user_id, unnest(item_ids) FROM {schema}.followed_owners UNION ALL SELECT user_id, item_id FROM {schema}.follow_queue);
DELETE FROM {schema}.followed_owners;
DELETE FROM {schema}.follow_queue;
WITH undecided AS (UPDATE {schema}.setup SET counts_events = NULL WHERE NOT counts_events RETURNING true)
INSERT INTO {schema}.uncounted SELECT DISTINCT user_id, item_id, kind FROM {schema}.events WHERE EXISTS (TABLE undecided);
