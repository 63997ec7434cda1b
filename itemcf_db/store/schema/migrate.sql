-- name: schema_exists
SELECT to_regnamespace(quote_ident($1)) IS NOT NULL;

-- name: create_schema
CREATE SCHEMA {schema};

-- name: enter_schema
-- Revisions leave their names unqualified.
SELECT set_config('search_path', quote_ident($1), true);

-- name: drop_schema
DROP SCHEMA {schema};

-- name: users_relations
SELECT relname FROM pg_class WHERE relnamespace = to_regnamespace(quote_ident($1)) AND relkind ~ '[rvmp]' ORDER BY 1;

-- name: set_items_aside
LOCK {schema}.items, {schema}.ratings, {schema}.events;
CREATE TEMP TABLE itemcf_kept_kinds ON COMMIT DROP AS TABLE {schema}.event_kinds;
CREATE TEMP TABLE itemcf_kept ON COMMIT DROP AS SELECT item_id::text, title, tags, available, boost FROM {schema}.items;
CREATE TEMP TABLE itemcf_kept_sources ON COMMIT DROP AS TABLE {schema}.followed;
CREATE TEMP TABLE itemcf_kept_claims ON COMMIT DROP AS SELECT item_id::text, has_left FROM {schema}.followed_items;

-- name: put_items_back
INSERT INTO {schema}.items SELECT item_id::{schema}.item_key, title, tags, available, boost FROM pg_temp.itemcf_kept;
INSERT INTO {schema}.followed TABLE pg_temp.itemcf_kept_sources;
INSERT INTO {schema}.followed_items SELECT item_id::{schema}.item_key, has_left FROM pg_temp.itemcf_kept_claims;
DELETE FROM {schema}.event_kinds;
INSERT INTO {schema}.event_kinds TABLE pg_temp.itemcf_kept_kinds;

-- name: declare_scale
-- NOT VALID: ratings that are already off the scale stay stored, and the table is not read under the lock.
ALTER TABLE {schema}.ratings DROP CONSTRAINT IF EXISTS rating_is_on_the_scale,
    ADD CONSTRAINT rating_is_on_the_scale CHECK (rating BETWEEN {low} AND {high}) NOT VALID;
UPDATE {schema}.setup SET low = {low}, high = {high};
INSERT INTO {schema}.changes (ratings) SELECT 0 FROM {schema}.model;
