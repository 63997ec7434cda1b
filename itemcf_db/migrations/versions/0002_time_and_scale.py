"""Events, trends, content neighbours, following by state, a robust scale, and the worker's last failure."""

from alembic import op

revision = "0002"
down_revision = "0001"

# This may take a while, so it comes before anything is locked.
CLAIMS = """
CREATE TABLE followed_owners (
    user_id user_key,
    basket_id text,
    source_hash numeric,
    stored_hash numeric,
    item_ids item_key[],
    event_keys bigint[],
    UNIQUE NULLS NOT DISTINCT (user_id, basket_id)
);
-- A publication FOR ALL TABLES refuses UPDATE and DELETE on a table with no key.
ALTER TABLE followed_owners REPLICA IDENTITY FULL;
COMMENT ON TABLE followed_owners IS 'Which ratings or events came from the source, for each user and guest''s basket.';
COMMENT ON COLUMN followed_owners.source_hash IS 'Of the owner''s rows in the source, when they were last read.';
COMMENT ON COLUMN followed_owners.stored_hash IS 'Of all of the owner''s rows here, just after that.';
INSERT INTO followed_owners (user_id, source_hash, item_ids)
SELECT user_id, 0, array_agg(DISTINCT item_id) FROM followed_rows WHERE user_id IS NOT NULL GROUP BY user_id;
"""

# A followed table's trigger gives up on our tables after 50 ms, which would fail the application's write.
# Making a trigger again, unchanged, has those writes wait for this transaction instead.
HOLD_FOLLOWED_WRITES = """
DO $$
DECLARE
    definition text;
BEGIN
    FOR definition IN
        SELECT pg_get_triggerdef(oid) FROM pg_trigger
        WHERE tgfoid = to_regproc('_follow') AND tgparentid = 0 AND tgenabled = 'O'
          AND has_table_privilege(tgrelid, 'TRIGGER')
    LOOP
        EXECUTE regexp_replace(definition, '^CREATE', 'CREATE OR REPLACE');
    END LOOP;
END
$$
"""

# Tables are altered in the order in which queries lock them, so that no query can deadlock with this.
TABLES = """
-- The defaults are those of lists that ignore time, so the stored model answers as it did.
ALTER TABLE model ADD longest_history int,
    ADD history_power float8 NOT NULL DEFAULT 0, ADD next_weight float8 NOT NULL DEFAULT 0,
    ADD lift_weight float8 NOT NULL DEFAULT 0, ADD trend_weight float8 NOT NULL DEFAULT 0,
    ADD trend_total float8 NOT NULL DEFAULT 1, ADD trend_per_like float8 NOT NULL DEFAULT 1,
    ADD trend_of_new_like float8 NOT NULL DEFAULT 1;
COMMENT ON COLUMN model.trend_total IS 'The sum of item_stats.trend.';
COMMENT ON COLUMN model.longest_history IS
    'A longer history is a crawler''s. NULL: built by an older release, so the next refresh builds in full.';
COMMENT ON COLUMN model.low IS 'The scale''s lower end. A rating beyond either end counts as that end.';

-- Ratings that arrived one by one lie all over the table, and take six times as long to read from there.
-- No answer depends on this, so a key stays as it is if it is large, in use, referred to or has settings of the user's.
DO $$
BEGIN
    -- An index answers alone only for pages that were vacuumed after their last change.
    IF (SELECT reloptions IS NULL FROM pg_class WHERE oid = 'ratings'::regclass) THEN
        ALTER TABLE ratings SET (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_insert_scale_factor = 0.01);
    END IF;
    IF pg_relation_size('ratings') < 16000000 AND EXISTS (
        SELECT FROM pg_index JOIN pg_class ON oid = indexrelid
        WHERE oid = to_regclass('ratings_pkey') AND NOT indisreplident AND NOT indisclustered
          AND reltablespace = 0 AND reloptions IS NULL AND obj_description(oid, 'pg_class') IS NULL
    ) THEN
        ALTER TABLE ratings DROP CONSTRAINT ratings_pkey, ADD PRIMARY KEY (user_id, item_id) INCLUDE (rating, rated_at);
    END IF;
EXCEPTION WHEN lock_not_available OR dependent_objects_still_exist THEN
    NULL;
END
$$;

ALTER TABLE item_stats ADD trend float8 NOT NULL DEFAULT 0, ADD next_floor float8 NOT NULL DEFAULT 0,
    ADD in_cluster int NOT NULL DEFAULT 0;
DROP INDEX item_stats_by_popularity;
UPDATE item_stats s
SET trend = popularity, in_cluster = coalesce((SELECT cluster_id FROM item_clusters c WHERE c.item_id = s.item_id), 0);
UPDATE model SET trend_total = greatest((SELECT sum(trend) FROM item_stats), 1);
CREATE INDEX item_stats_by_trend ON item_stats (trend DESC, popularity DESC, item_id);
CREATE INDEX item_stats_by_cluster ON item_stats (in_cluster, trend DESC, popularity DESC, item_id);
CREATE INDEX item_stats_by_bias ON item_stats (bias DESC, item_id);
COMMENT ON COLUMN item_stats.in_cluster IS 'As in item_clusters, so that an index has each cluster''s most popular.';
COMMENT ON COLUMN item_stats.popularity IS 'The sum of its raters'' preferences.';
COMMENT ON COLUMN item_stats.trend IS 'The same, with recent ratings counting most. Orders the popular fill.';
COMMENT ON COLUMN item_stats.next_floor IS 'The least weight that can enter its list of successors.';

CREATE TABLE next_lists (
    item_id item_key PRIMARY KEY,
    neighbor_ids item_key[] NOT NULL,
    weights real[] NOT NULL
) WITH (toast_tuple_target = 8160);
ALTER TABLE next_lists ALTER neighbor_ids SET STORAGE EXTERNAL, ALTER weights SET STORAGE EXTERNAL;
COMMENT ON TABLE next_lists IS 'What tends to follow each item, strongest first. Read it as item_successors.';

CREATE TABLE clock (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    ends bigint[] NOT NULL,
    weights float8[] NOT NULL,
    half_life float8 NOT NULL,
    now float8 NOT NULL
);
COMMENT ON TABLE clock IS 'What a rating of each time adds to a trend, for the next refresh.';
COMMENT ON COLUMN clock.ends IS 'In microseconds since 2000. A rating has the weight of the first that is not earlier.';

CREATE TABLE standouts (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    item_ids item_key[] NOT NULL,
    trends float8[] NOT NULL,
    popularities float8[] NOT NULL,
    lift_bound float8 NOT NULL,
    trend_bound float8 NOT NULL
);
COMMENT ON TABLE standouts IS 'The items of highest lift or trend, and bounds on all others. It spares lists look-ups.';

CREATE TABLE long_histories (
    user_id user_key PRIMARY KEY,
    item_ids item_key[] NOT NULL,
    ratings float8[] NOT NULL,
    times timestamptz[] NOT NULL
);
COMMENT ON TABLE long_histories IS 'Of a user with very many ratings, those that a list can come to.';

ALTER TABLE builds ADD blend jsonb, ADD requested jsonb;
UPDATE builds SET requested = settings || '{"use_time": false, "use_content": false, "unrated": null}'
FROM (SELECT build_id AS id, lag(settings) OVER (ORDER BY build_id) AS before FROM builds) runs
WHERE id = build_id AND settings IS DISTINCT FROM before;
COMMENT ON TABLE builds IS
    'The latest 1,000 builds and refreshes, and all that brought other settings. The newest is the one being served.';
COMMENT ON COLUMN builds.requested IS 'The settings as given, where they differ from those of the run before.';
COMMENT ON COLUMN builds.blend IS 'How lists weigh taste, next steps and trends, as the last full build chose.';

ALTER TABLE user_stats ADD lowest float8, ADD highest float8, ADD off_scale int NOT NULL DEFAULT 0;
COMMENT ON COLUMN user_stats.lowest IS 'As stored, not clipped. The scale is measured on lowest and highest.';
COMMENT ON COLUMN user_stats.off_scale IS 'How many of the user''s ratings lie off the scale.';

ALTER TABLE changes ADD old_rating float8, ADD old_rated_at timestamptz;
COMMENT ON TABLE changes IS
    'Changes that no refresh has seen. A row with no ids calls for a full build, one with no item is a forgotten user, '
    'and one with no user is a changed basket or, with 0 ratings, an edited item.';
COMMENT ON COLUMN changes.old_rating IS 'NULL where the pair is new.';

CREATE TYPE sources AS (item_ids item_key[], strengths float8[]);
CREATE TYPE list_filters AS (
    n int, include item_key[], exclude item_key[], tags text[], exclude_tags text[], max_per_cluster int,
    is_boosted boolean, reads_items boolean, depth int, open_to user_key, open_kinds text[]
);
COMMENT ON COLUMN list_filters.depth IS 'How many candidates a sort must find: n, or NULL if clusters may be full.';
COMMENT ON COLUMN list_filters.open_to IS 'A user whose items are too many for `exclude`, and are looked up.';

CREATE TABLE last_failure (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    failed_at timestamptz NOT NULL DEFAULT now(),
    message text NOT NULL
);
COMMENT ON TABLE last_failure IS 'Why the worker''s last run failed. A build or refresh that succeeds clears it.';

CREATE TABLE heartbeat (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    seen_at timestamptz NOT NULL
);
COMMENT ON TABLE heartbeat IS 'When a worker was last alive. One that is told to stop takes the row away.';

COMMENT ON COLUMN setup.low IS 'The lower end of the scale declared with init, if any.';
DROP FUNCTION IF EXISTS _notify, _fold_changes, _recommend, _history;
"""

EVENTS = """
ALTER TABLE model ADD typical_count float8, ADD has_purchases boolean NOT NULL DEFAULT true,
    ADD again_weight float8 NOT NULL DEFAULT 1, ADD again_half_life float8 NOT NULL DEFAULT 12;
COMMENT ON COLUMN model.typical_count IS 'The count of events that is one like. NULL: any count is.';
COMMENT ON COLUMN model.has_purchases IS 'If not, to view an item uses it up.';

ALTER TABLE item_stats ADD reorders float8 NOT NULL DEFAULT 1, ADD baskets int NOT NULL DEFAULT 0,
    ADD basket_floor float8 NOT NULL DEFAULT 0;
COMMENT ON COLUMN item_stats.reorders IS 'Orders per buyer, shrunk towards 1.';
COMMENT ON COLUMN item_stats.basket_floor IS 'The least similarity that can enter its list of companions.';

ALTER TABLE setup ADD counts_events boolean;
COMMENT ON COLUMN setup.counts_events IS
    'true: ratings are counted from events. false: they are stars, with events beside them. NULL: no event has come.';

CREATE TABLE events (
    user_id user_key {user_check},
    item_id item_key NOT NULL {item_check},
    kind text NOT NULL DEFAULT 'purchase'
        CONSTRAINT kind_has_1_to_100_bytes CHECK (octet_length(kind) BETWEEN 1 AND 100),
    amount float8 NOT NULL DEFAULT 1
        CONSTRAINT amount_is_finite CHECK (amount BETWEEN '-1e15'::float8 AND '1e15'::float8),
    happened_at timestamptz DEFAULT now(),
    basket_id text CONSTRAINT basket_id_has_1_to_1000_bytes CHECK (octet_length(basket_id) BETWEEN 1 AND 1000),
    CONSTRAINT event_has_a_user_or_a_basket CHECK (user_id IS NOT NULL OR basket_id IS NOT NULL)
);
ALTER TABLE events REPLICA IDENTITY FULL;
ALTER TABLE events SET (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_insert_scale_factor = 0.01);
CREATE INDEX events_by_pair ON events (user_id, item_id) INCLUDE (kind) WHERE user_id IS NOT NULL;
CREATE INDEX events_by_guest_basket ON events (basket_id) WHERE user_id IS NULL;
CREATE INDEX events_by_guest_item ON events (item_id) WHERE user_id IS NULL AND amount > 0;
COMMENT ON TABLE events IS 'One row for each thing that somebody did. Write to it with plain SQL: it counts at commit.';
COMMENT ON COLUMN events.user_id IS 'NULL for a guest, whose basket still says what goes together.';
COMMENT ON COLUMN events.amount IS 'How many, such as a quantity or plays. Below 0 it is a return.';

CREATE TABLE event_kinds (
    kind text PRIMARY KEY,
    weight float8 CONSTRAINT weight_is_within_a_million CHECK (weight BETWEEN -1e6 AND 1e6),
    uses_up boolean,
    is_return boolean NOT NULL DEFAULT false
);
INSERT INTO event_kinds
SELECT unnest(string_to_array(names, ' ')), weight, uses_up, is_return FROM (VALUES
    ('purchase purchased purchases buy bought order orders ordered transaction sale paid', 1, true, false),
    ('payment conversion order_completed completed_order order_placed placed_order checkout_completed', 1, true, false),
    ('purchase_completed complete_purchase', 1, true, false),
    ('like liked upvote thumbs_up love star', 1, true, false),
    ('play played listen listened watch watched read download install stream', 1, true, false),
    ('cart carts add_to_cart added_to_cart add_cart cart_add basket add_to_basket add_to_bag', 0.5, false, false),
    ('checkout begin_checkout wishlist add_to_wishlist fav favorite favourite save bookmark share', 0.5, false, false),
    ('view viewed views page_view pv view_item item_view product_view detail_view visit', 0.1, false, false),
    ('product_added product_added_to_wishlist checkout_started product_shared', 0.5, false, false),
    ('click clicked clicks select_item product_clicked product_viewed viewed_product', 0.1, false, false),
    ('impression skip remove_from_cart removed_from_cart cart_remove', 0, false, false),
    ('product_removed unfavorite unfavourite unsave remove_from_wishlist', 0, false, false),
    ('dislike disliked downvote thumbs_down hide not_interested', -1, true, false),
    ('order_refunded order_returned order_cancelled order_canceled', -1, true, true),
    ('return returned returns refund refunded cancel cancelled canceled cancellation unlike', -1, true, true)
) usual(names, weight, uses_up, is_return);
COMMENT ON TABLE event_kinds IS 'What each kind of event means. It is yours to edit, and an edit counts at commit.';
COMMENT ON COLUMN event_kinds.weight IS 'Below 0 for a dislike or a return. NULL: unknown, and counted as 0.1.';
COMMENT ON COLUMN event_kinds.uses_up IS
    'After such an event the item is listed only as a repeat. '
    'NULL: it is so for a weight of 1 or more, or below 0.';
COMMENT ON COLUMN event_kinds.is_return IS 'It takes back its amount, where a dislike takes back everything.';

CREATE TABLE uncounted (user_id user_key, item_id item_key NOT NULL, kind text NOT NULL);
ALTER TABLE uncounted REPLICA IDENTITY FULL;
CREATE INDEX uncounted_by_user ON uncounted (user_id);
COMMENT ON TABLE uncounted IS 'Pairs whose events met a lock. The next refresh counts them.';

CREATE TABLE basket_lists (
    item_id item_key PRIMARY KEY,
    neighbor_ids item_key[] NOT NULL,
    similarities real[] NOT NULL,
    supports int[] NOT NULL
);
COMMENT ON TABLE basket_lists IS 'What shares baskets with each item, best first. Read it as item_companions.';

CREATE TYPE history_limits AS (liked int, sharers int, places int, decay float8, tied int, dislikes int, spare int);
CREATE TYPE basket AS (item_ids item_key[], ratings float8[], times timestamptz[]);
CREATE TYPE profile AS (
    rater user_key, basket basket, liked sources, recent sources, described sources, again sources, barred item_key[]
);
COMMENT ON COLUMN profile.rater IS 'NULL too where a long history is abridged in the basket. `barred` then lacks it.';
"""


CATALOGUE = """
ALTER TABLE model ADD content_weight float8 NOT NULL DEFAULT 0.3, ADD unrated float8;
COMMENT ON COLUMN model.unrated IS 'A value that means seen but not rated.';
ALTER TYPE similar_item ADD ATTRIBUTE source text;

ALTER TABLE items ADD boost float8 NOT NULL DEFAULT 1
    CONSTRAINT boost_is_from_0_to_a_million CHECK (boost BETWEEN 0 AND 1e6);
-- The cast cuts a tag that would be too long for an index.
CREATE INDEX items_by_tag ON items USING gin ((tags::varchar(200)[])) WITH (fastupdate = off);
CREATE INDEX items_boosted ON items (item_id) INCLUDE (boost) WHERE boost <> 1;
CREATE INDEX items_by_boost ON items (boost) WHERE boost <> 1;
COMMENT ON TABLE items IS 'Optional facts about items. Filters see a change at commit, and content after a refresh.';
COMMENT ON COLUMN items.boost IS 'Multiplies the item''s score in every list.';

CREATE TABLE content_lists (
    item_id item_key PRIMARY KEY,
    neighbor_ids item_key[] NOT NULL,
    weights real[] NOT NULL,
    similarities real[] NOT NULL
);
CREATE INDEX content_lists_unfaded ON content_lists (item_id) WHERE weights[1] > 0;
COMMENT ON TABLE content_lists IS 'Each item''s nearest by titles and tags, by weight. Read it as item_content.';

COMMENT ON TABLE item_clusters IS 'The k-means cluster of each rated item. Ids last from build to build.';
CREATE TABLE cluster_sizes (cluster_id int PRIMARY KEY, items bigint NOT NULL);
INSERT INTO cluster_sizes SELECT cluster_id, count(*) FROM item_clusters GROUP BY cluster_id;
COMMENT ON TABLE cluster_sizes IS 'How many rows of item_clusters each has. Read them in the view clusters.';
CREATE TABLE cluster_names (cluster_id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE own_cluster_names (cluster_id int PRIMARY KEY, name text NOT NULL);
COMMENT ON TABLE cluster_names IS 'The names that the build gave. Read them in the view clusters.';
COMMENT ON TABLE own_cluster_names IS 'The names that were set through the view clusters.';
"""

DIGEST = """
ALTER TABLE {table} ADD digest bigint NOT NULL DEFAULT 0;
COMMENT ON COLUMN {table}.digest IS 'A build keeps the row if its own has this digest. 0: it has none.';
"""

REVERSED = """
CREATE TABLE reverse_lists (item_id item_key PRIMARY KEY, neighbor_ids item_key[] NOT NULL, digest bigint NOT NULL);
ALTER TABLE reverse_lists ALTER neighbor_ids SET STORAGE EXTERNAL;
COMMENT ON TABLE reverse_lists IS
    'The items whose weight, next or content lists named this one at the last full build. Later lists have no digest.';
CREATE INDEX weight_lists_refreshed ON weight_lists (item_id) WHERE digest = 0;
CREATE INDEX next_lists_refreshed ON next_lists (item_id) WHERE digest = 0;
CREATE INDEX content_lists_refreshed ON content_lists (item_id) WHERE digest = 0;
"""

FOLLOWING = """
CREATE TEMP TABLE itemcf_was_followed ON COMMIT DROP AS
SELECT format('%%I.%%I', nspname, relname) AS relation, c.oid::bigint AS relation_oid, columns, copied
FROM followed JOIN pg_class c ON c.oid = source JOIN pg_namespace n ON n.oid = relnamespace, LATERAL (
    -- The names of the columns were kept only as the triggers' arguments, each ended by a zero byte.
    SELECT jsonb_object_agg(role, jsonb_build_array(coalesce(nullif(name, ''), 'itemcf_one'), coalesce(
               (SELECT attnum FROM pg_attribute WHERE attrelid = c.oid AND attname = name), 0))) AS columns
    FROM (SELECT tgargs FROM pg_trigger WHERE tgrelid = c.oid AND tgfoid = to_regproc('_follow') LIMIT 1) trigger,
         unnest(ARRAY['user', 'item', 'rating', 'time'], ARRAY(
             SELECT (regexp_matches(encode(tgargs, 'hex'), '((?:(?!00)..)*)00', 'g'))[1])) argument(role, in_hex),
         convert_from(decode(in_hex, 'hex'), current_setting('server_encoding')) name
    WHERE role = 'rating' OR role IS NOT NULL AND name <> ''
) arguments;
DROP TABLE followed;
CREATE TABLE followed (
    what text PRIMARY KEY CHECK (what IN ('ratings', 'items')),
    relation text,
    relation_oid bigint,
    query text,
    search_path text NOT NULL DEFAULT '',
    columns jsonb NOT NULL,
    kind text,
    dates text,
    guest text,
    problem text,
    unusable bigint NOT NULL DEFAULT 0,
    misfits bigint NOT NULL DEFAULT 0,
    compared_at timestamptz,
    compare_seconds float8 NOT NULL DEFAULT 0,
    recent_since timestamptz,
    recent_rows bigint NOT NULL DEFAULT 0
);
COMMENT ON TABLE followed IS 'The table, view or query that the ratings or events follow, and the one that items do.';
COMMENT ON COLUMN followed.relation IS 'By name, so that it may be swapped, or restored.';
COMMENT ON COLUMN followed.columns IS 'For each role, the name of its column and the number that outlasts a renaming.';
COMMENT ON COLUMN followed.misfits IS 'The unusable rows that do have ids, but of another type than this schema''s.';
COMMENT ON COLUMN followed.kind IS 'Of every event, where no column holds it.';
COMMENT ON COLUMN followed.guest IS 'The user id that stands for every guest.';
COMMENT ON COLUMN followed.dates IS 'How to read the times, where one value alone does not show it.';
COMMENT ON COLUMN followed.recent_since IS 'With recent_rows, the rows that the last look for new ones saw.';
INSERT INTO followed (what, relation, relation_oid, columns, unusable, compared_at)
SELECT 'ratings', relation, relation_oid,
       coalesce(columns, '{"user": ["user_id", 0], "item": ["unknown, since its triggers are gone", 0]}'),
       (SELECT coalesce(sum(copies), 0) FROM followed_rows WHERE user_id IS NULL), CASE WHEN copied THEN now() END
FROM itemcf_was_followed;
DROP TABLE itemcf_was_followed;

CREATE TABLE follow_queue (
    user_id user_key,
    basket_id text,
    item_id item_key,
    event_key bigint,
    rows bigint,
    unusable bigint NOT NULL DEFAULT 0,
    is_applied boolean NOT NULL DEFAULT false,
    wants_all boolean NOT NULL DEFAULT false
);
ALTER TABLE follow_queue REPLICA IDENTITY FULL;
COMMENT ON TABLE follow_queue IS 'Users and guests'' baskets whose rows are to be read from the source again.';
COMMENT ON COLUMN follow_queue.item_id IS 'This or event_key names a row that the trigger may have stored.';
COMMENT ON COLUMN follow_queue.rows IS 'How many the owner has, where a comparison found them.';
COMMENT ON COLUMN follow_queue.unusable IS 'What a write added to followed.unusable.';
COMMENT ON COLUMN follow_queue.wants_all IS 'Asks for a full comparison.';
INSERT INTO follow_queue (user_id, item_id)
SELECT (change).user_id, (change).item_id FROM follow_backlog WHERE (change).user_id IS NOT NULL;
INSERT INTO follow_queue (wants_all) SELECT true FROM followed;

CREATE TABLE followed_items (item_id item_key PRIMARY KEY, has_left boolean NOT NULL DEFAULT false);
COMMENT ON TABLE followed_items IS 'The items that came from the followed catalogue, and whether they have left it.';

CREATE TABLE forgotten (user_hash bigint PRIMARY KEY);
COMMENT ON TABLE forgotten IS 'Hashes of the forgotten users'' ids, so that following does not bring them back.';

CREATE TYPE followed_row AS (
    user_id user_key, item_id item_key, kind text, amount float8, happened_at timestamptz, basket_id text, place bigint
);
DROP FUNCTION IF EXISTS _apply_backlog, _apply_followed, _as_rating, _as_time, _read_followed;
DROP TABLE followed_rows, follow_backlog;
DROP TYPE followed_change;
"""


def id_check(role: str) -> str:
    """As in `ratings`."""
    id_type = f"SELECT typbasetype::regtype::text FROM pg_type WHERE oid = '{role}_key'::regtype"
    if op.get_bind().exec_driver_sql(id_type).scalar() != "text":
        return ""
    return f"CONSTRAINT {role}_id_has_1_to_1000_bytes CHECK (octet_length({role}_id) BETWEEN 1 AND 1000)"


def upgrade() -> None:
    op.get_bind().exec_driver_sql(CLAIMS)
    op.get_bind().exec_driver_sql(HOLD_FOLLOWED_WRITES)
    op.get_bind().exec_driver_sql(TABLES)
    op.get_bind().exec_driver_sql(EVENTS.format(user_check=id_check("user"), item_check=id_check("item")))
    op.get_bind().exec_driver_sql(CATALOGUE)
    lists = "similarity_lists", "weight_lists", "next_lists", "basket_lists", "content_lists"
    for table in ("item_stats", "user_stats", *lists):
        op.get_bind().exec_driver_sql(DIGEST.format(table=table))
    op.get_bind().exec_driver_sql(REVERSED)
    op.get_bind().exec_driver_sql(FOLLOWING)


def downgrade() -> None:
    """Only ever on the way to dropping everything."""
    op.execute(
        """
        DROP TABLE next_lists, clock, standouts, last_failure, heartbeat, events, event_kinds, uncounted, basket_lists;
        DROP TABLE followed_owners, follow_queue, followed_items, forgotten;
        DROP TABLE long_histories, content_lists, reverse_lists, cluster_sizes, cluster_names, own_cluster_names;
        DROP TYPE profile, basket, history_limits, sources, list_filters, followed_row;
        -- for revision 0001 to drop
        CREATE TABLE followed_rows (); CREATE TABLE follow_backlog (); CREATE TYPE followed_change AS ();
        """
    )
