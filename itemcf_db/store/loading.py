"""Writes checked ratings and items, all or nothing."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.store import binary, first_load, status
from itemcf_db.store.database import Database, Session

COLUMNS = "user_id, item_id, rating, rated_at"
POSTGRES_EPOCH = 946_684_800_000_000  # microseconds


def write_ratings(database: Database, batches: Iterable[pa.RecordBatch], rows: int) -> int:
    """`batches` holds one row per pair, sorted. Returns the number of rows added or changed."""
    encoded, target = _rating_fields(batches), f"itemcf.ratings ({COLUMNS})"
    with database.transaction() as session:
        written = first_load.fill(session, rows, lambda: binary.copy_in(session, target, encoded, ", FREEZE"))
        frozen = written is not None
        if written is None:
            session.run("CREATE TEMP TABLE itemcf_incoming (LIKE itemcf.ratings) ON COMMIT DROP")
            binary.copy_in(session, f"pg_temp.itemcf_incoming ({COLUMNS})", encoded)
            written = merge_ratings(session, "pg_temp.itemcf_incoming")
    analyze_ratings(database, written, frozen)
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


def analyze_ratings(database: Database, written: int, frozen: bool = False) -> None:
    """Fresh statistics and visibility, after a load that is large for the table. Frozen rows are visible already."""
    with database.session() as session:
        if frozen:
            session.run("ANALYZE (SKIP_LOCKED) itemcf.ratings")
        elif written > 0.1 * status.estimated_ratings(session):
            session.run("VACUUM (ANALYZE, SKIP_LOCKED, TRUNCATE false) itemcf.ratings")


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


def _rating_fields(batches: Iterable[pa.RecordBatch]) -> Iterator[list[binary.Column]]:
    for batch in batches:
        *columns, times = batch.columns
        yield [binary.as_column(column) for column in (*columns, pc.subtract(times, POSTGRES_EPOCH))]


def _item_field(column: pa.Array) -> binary.Column:
    if pa.types.is_list(column.type):
        starts = column.offsets.to_numpy().astype(np.int64)
        return binary.array_fields(binary.fields(column.flatten()), starts - starts[0], binary.TEXT_OID)
    return binary.as_column(column)
