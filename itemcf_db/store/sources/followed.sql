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
