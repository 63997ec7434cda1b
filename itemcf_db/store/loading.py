"""Writes checked ratings and items, all or nothing."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from psycopg import errors

from itemcf_db.store import binary
from itemcf_db.store.database import Database, Session

COLUMNS = "user_id, item_id, rating, rated_at"
POSTGRES_EPOCH = 946_684_800_000_000  # microseconds
BULK_ROWS = 50_000


def write_ratings(database: Database, batches: Iterable[pa.RecordBatch], rows: int) -> int:
    """`batches` holds one row per pair, sorted. Returns the number of rows added or changed."""
    encoded = _rating_fields(batches)
    with database.transaction() as session:
        if rows >= BULK_ROWS and (indexes := _take_over_empty_table(session)):
            session.run("SET LOCAL backend_flush_after = '2MB'")  # the disk writes as we go, not all at commit
            written = binary.copy_in(session, f"itemcf.ratings ({COLUMNS})", encoded, ", FREEZE")
            session.run(
                "SET LOCAL maintenance_work_mem = '64MB'"
            )  # small runs sort in cache, and leave room for two workers
            for definition in indexes:
                session.run(definition.encode())
            session.run("ALTER TABLE itemcf.ratings ENABLE TRIGGER log_inserts, ENABLE TRIGGER log_truncates")
            session.run("INSERT INTO itemcf.changes (ratings) VALUES ($1)", written)
        else:
            session.run("CREATE TEMP TABLE itemcf_incoming (LIKE itemcf.ratings) ON COMMIT DROP")
            binary.copy_in(session, f"pg_temp.itemcf_incoming ({COLUMNS})", encoded)
            written = merge_ratings(session, "pg_temp.itemcf_incoming")
    analyze_ratings(database, written)
    return written


def merge_ratings(session: Session, source: str) -> int:
    """A stored pair gives way unless both rows have times and its own is the later."""
    return session.run(
        f"""INSERT INTO itemcf.ratings AS old ({COLUMNS}) SELECT {COLUMNS} FROM {source}
            ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, rated_at = excluded.rated_at
            WHERE (excluded.rated_at < old.rated_at) IS NOT TRUE
              AND (excluded.rating <> old.rating
                   OR excluded.rated_at IS NOT NULL AND excluded.rated_at IS DISTINCT FROM old.rated_at)"""
    ).rowcount


def analyze_ratings(database: Database, written: int) -> None:
    """Fresh statistics and visibility, after a load that is large for the table."""
    with database.session() as session:
        known, visible = session.run(
            "SELECT reltuples, relallvisible >= 0.9 * relpages FROM pg_class WHERE oid = $1::regclass",
            session.database.qualified("ratings"),
        ).fetchall()[0]
        if written > max(0.1 * known, 0):
            frozen = visible and known >= written >= BULK_ROWS
            options = "ANALYZE (SKIP_LOCKED)" if frozen else "VACUUM (ANALYZE, SKIP_LOCKED, TRUNCATE false)"
            session.run(f"{options} itemcf.ratings")


def write_items(database: Database, batches: Iterable[pa.RecordBatch], given: list[str]) -> int:
    """Only the `given` columns change, so a file of titles leaves tags and availability alone."""
    columns = ", ".join(["item_id", *given])
    old, new = (", ".join(f"{side}.{name}" for name in ["item_id", *given]) for side in ("old", "excluded"))
    with database.transaction() as session:
        session.run(f"CREATE TEMP TABLE itemcf_incoming ON COMMIT DROP AS SELECT {columns} FROM itemcf.items LIMIT 0")
        binary.copy_in(session, "pg_temp.itemcf_incoming", ([_item_field(c) for c in b.columns] for b in batches))
        written = session.run(
            f"""INSERT INTO itemcf.items AS old ({columns}) SELECT * FROM pg_temp.itemcf_incoming
                ON CONFLICT (item_id) DO UPDATE SET ({columns}) = ROW({new})
                WHERE ROW({old}) IS DISTINCT FROM ROW({new})"""
        ).rowcount
        if written > 1000:
            session.run("ANALYZE (SKIP_LOCKED) itemcf.items")
        return written


def _rating_fields(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.Array]]:
    for batch in batches:
        *columns, times = batch.columns
        yield [binary.fields(column) for column in (*columns, pc.subtract(times, POSTGRES_EPOCH))]


def _item_field(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        return binary.fields(column.to_numpy(zero_copy_only=False))
    if pa.types.is_list(column.type):
        starts = column.offsets.to_numpy().astype(np.int64)
        return binary.array_fields(binary.fields(column.flatten()), starts - starts[0], binary.TEXT_OID)
    return binary.fields(column)


def _take_over_empty_table(session: Session) -> list[str] | None:
    """Strip a new, idle table of its indexes, which are far quicker to make afterwards.

    Returns the statements that restore them, or None where the table must be filled the ordinary way.
    """
    in_use = "SELECT EXISTS (SELECT FROM itemcf.ratings) OR EXISTS (SELECT FROM itemcf.model)"
    if session.one(in_use):
        return None
    try:
        with session.connection.transaction():
            session.run("LOCK itemcf.ratings NOWAIT")
            if session.one(in_use):
                return None
            key, by_item = session.run(
                """SELECT pg_get_constraintdef(oid), pg_get_indexdef(($1 || '_by_item')::regclass)
                   FROM pg_constraint WHERE conrelid = $1::regclass AND contype = 'p'""",
                session.database.qualified("ratings"),
            ).fetchall()[0]
            session.run(
                """ALTER TABLE itemcf.ratings DROP CONSTRAINT ratings_pkey,
                       DISABLE TRIGGER log_inserts, DISABLE TRIGGER log_truncates;
                   DROP INDEX itemcf.ratings_by_item;
                   TRUNCATE itemcf.ratings"""  # COPY FREEZE asks for it
            )
            return [f"ALTER TABLE {session.database.qualified('ratings')} ADD CONSTRAINT ratings_pkey {key}", by_item]
    except (errors.LockNotAvailable, errors.InsufficientPrivilege, errors.DependentObjectsStillExist):
        return None
