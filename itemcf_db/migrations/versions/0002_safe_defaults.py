"""A robust scale, batched forgetting, the worker's last failure, and replica identities."""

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
ALTER TABLE model ADD longest_history int;
COMMENT ON COLUMN model.longest_history IS
    'A longer history is a crawler''s. NULL: built by an older release, so the next refresh builds in full.';
COMMENT ON COLUMN model.low IS 'The scale''s lower end. A rating beyond either end counts as that end.';

ALTER TABLE user_stats ADD lowest float8, ADD highest float8, ADD off_scale int NOT NULL DEFAULT 0;
COMMENT ON COLUMN user_stats.lowest IS 'As stored, not clipped. The scale is measured on lowest and highest.';
COMMENT ON COLUMN user_stats.off_scale IS 'How many of the user''s ratings lie off the scale.';

CREATE TYPE list_filters AS (n int, include item_key[], exclude item_key[], tags text[], max_per_cluster int);

CREATE TABLE forgettings (
    forgetting_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id user_key NOT NULL,
    forgotten_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE forgettings IS 'Forgotten users whose influence the next full build will remove.';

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
DROP FUNCTION IF EXISTS _notify, _fold_changes, _votes, _recommend;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(HOLD_FOLLOWED_WRITES)
    op.get_bind().exec_driver_sql(TABLES)


def downgrade() -> None:
    """Only ever on the way to dropping everything."""
    op.execute("DROP TABLE forgettings, last_failure; DROP TYPE list_filters")
