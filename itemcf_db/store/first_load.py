"""Fills an empty `ratings` with its indexes off, since they are far quicker to make afterwards."""

from collections.abc import Callable

from psycopg import errors

from itemcf_db.store.database import Session
from itemcf_db.store.status import is_in_use

BULK_ROWS = 50_000
# Settings of the user's own that dropping and making again would lose, or that forbid ALTER TABLE after a write.
RESTORABLE = """
    SELECT count(*) FILTER (WHERE tgname IN ('log_inserts', 'log_truncates') AND tgenabled = 'O') = 2
           AND NOT bool_or(tgdeferrable)
           AND NOT EXISTS (SELECT FROM pg_index JOIN pg_class index ON index.oid = indexrelid
                           WHERE indrelid = $1::regclass AND (indisreplident OR indisclustered OR reltablespace <> 0))
    FROM pg_trigger WHERE tgrelid = $1::regclass"""


def fill(session: Session, rows: int, write: Callable[[], int]) -> int | None:
    """Calls `write`, which may COPY FREEZE, and returns its count. None if the table must be filled the usual way."""
    restoring = _take_over(session) if rows >= BULK_ROWS else None
    if restoring is None:
        return None
    session.run("SET LOCAL backend_flush_after = '2MB'")  # the disk writes as we go, not all at commit
    written = write()
    session.run("SET LOCAL maintenance_work_mem = '24MB'")  # small runs are sorted in cache
    for statement in restoring:
        session.run(statement.encode())
    session.run("INSERT INTO itemcf.changes (ratings) VALUES ($1)", written)
    return written


def _take_over(session: Session) -> list[str] | None:
    """Strip the table if it is new and idle. Returns the statements that restore it."""
    if is_in_use(session):
        return None
    table = session.database.qualified("ratings")
    try:
        with session.connection.transaction():
            session.run("LOCK itemcf.ratings NOWAIT")
            if is_in_use(session) or not session.one(RESTORABLE, table):
                return None
            key, by_item, on_insert, workers = session.run(
                """SELECT pg_get_constraintdef(key.oid), pg_get_indexdef(($1 || '_by_item')::regclass),
                          (SELECT pg_get_triggerdef(oid) FROM pg_trigger
                           WHERE tgrelid = ratings.oid AND tgname = 'log_inserts'),
                          (SELECT option_value FROM pg_options_to_table(ratings.reloptions)
                           WHERE option_name = 'parallel_workers')
                   FROM pg_class ratings JOIN pg_constraint key ON conrelid = ratings.oid AND contype = 'p'
                   WHERE ratings.oid = $1::regclass""",
                table,
            ).fetchall()[0]
            session.run(
                f"""DROP INDEX itemcf.ratings_by_item;
                    DROP TRIGGER log_inserts ON itemcf.ratings;  -- disabled, it would still spool every row to disk
                    ALTER TABLE itemcf.ratings DROP CONSTRAINT ratings_pkey, DISABLE TRIGGER log_truncates,
                        SET (parallel_workers = {workers or 1});  -- or a sort with so little memory gets no worker
                    TRUNCATE itemcf.ratings  -- COPY FREEZE asks for it"""
            )
    except (errors.LockNotAvailable, errors.InsufficientPrivilege, errors.DependentObjectsStillExist):
        return None
    return [
        f"ALTER TABLE {table} ADD CONSTRAINT ratings_pkey {key}",
        by_item,
        on_insert,
        f"ALTER TABLE {table} ENABLE TRIGGER log_truncates",
        *([] if workers else [f"ALTER TABLE {table} RESET (parallel_workers)"]),
    ]
