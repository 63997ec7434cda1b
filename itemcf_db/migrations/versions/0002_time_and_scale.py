"""Trends and next steps, a robust scale, the worker's last failure, and replica identities."""

from alembic import op

revision = "0002"
down_revision = "0001"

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

ALTER TABLE item_stats ADD trend float8 NOT NULL DEFAULT 0, ADD next_floor float8 NOT NULL DEFAULT 0;
DROP INDEX item_stats_by_popularity;
UPDATE item_stats SET trend = popularity;
UPDATE model SET trend_total = greatest((SELECT sum(trend) FROM item_stats), 1);
CREATE INDEX item_stats_by_trend ON item_stats (trend DESC, popularity DESC, item_id);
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
    lift_bound float8 NOT NULL,
    trend_bound float8 NOT NULL
);
COMMENT ON TABLE standouts IS 'The items of highest lift or trend, and bounds on all others. It spares lists look-ups.';

ALTER TABLE builds ADD blend jsonb;
COMMENT ON COLUMN builds.blend IS 'How lists weigh taste, next steps and trends, as the last full build chose.';

ALTER TABLE user_stats ADD lowest float8, ADD highest float8, ADD off_scale int NOT NULL DEFAULT 0;
COMMENT ON COLUMN user_stats.lowest IS 'As stored, not clipped. The scale is measured on lowest and highest.';
COMMENT ON COLUMN user_stats.off_scale IS 'How many of the user''s ratings lie off the scale.';

ALTER TABLE changes ADD old_rating float8, ADD old_rated_at timestamptz;
COMMENT ON TABLE changes IS
    'Changes that no refresh has seen. A row with no ids calls for a full build; one with no item is a forgotten user.';
COMMENT ON COLUMN changes.old_rating IS 'NULL where the pair is new.';

CREATE TYPE sources AS (item_ids item_key[], strengths float8[]);
CREATE TYPE list_filters AS (n int, include item_key[], exclude item_key[], tags text[], max_per_cluster int);

CREATE TABLE last_failure (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    failed_at timestamptz NOT NULL DEFAULT now(),
    message text NOT NULL
);
COMMENT ON TABLE last_failure IS 'Why the worker''s last run failed. A build or refresh that succeeds clears it.';

-- A publication FOR ALL TABLES refuses UPDATE and DELETE on a table with no key.
ALTER TABLE followed_rows REPLICA IDENTITY FULL;
ALTER TABLE follow_backlog REPLICA IDENTITY FULL;

COMMENT ON COLUMN setup.low IS 'The lower end of the scale declared with init, if any.';
DROP FUNCTION IF EXISTS _notify, _fold_changes, _votes, _recommend, _history, _liked, _score_terms;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(HOLD_FOLLOWED_WRITES)
    op.get_bind().exec_driver_sql(TABLES)


def downgrade() -> None:
    """Only ever on the way to dropping everything."""
    op.execute("DROP TABLE next_lists, clock, standouts, last_failure; DROP TYPE sources, list_filters")
