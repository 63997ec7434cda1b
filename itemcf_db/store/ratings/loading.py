"""Writes checked ratings and items, all or nothing."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from psycopg import sql

from itemcf_db.arrays import POSTGRES_EPOCH
from itemcf_db.store import first_load, upkeep
from itemcf_db.store.connection import binary, sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session

SQL = sql_files.beside(__file__)
COLUMNS = ("user_id", "item_id", "rating", "rated_at")
INCOMING = sql.Identifier("pg_temp", "itemcf_incoming")


def write_ratings(database: Database, batches: Iterable[pa.RecordBatch], rows: int) -> int:
    """`batches` holds one row per pair, sorted. Returns the number of rows added or changed."""
    with database.transaction() as session:
        written = first_load.fill(session, [database.tables.ratings], rows, lambda: copy_frozen(session, batches))
        frozen = written is not None
        if written is None:
            session.run(SQL["stage_ratings"])
            binary.copy_in(session, INCOMING, COLUMNS, _rating_fields(batches))
            written = merge_ratings(session, INCOMING)
    upkeep.after_loading_ratings(database, written, frozen=frozen)
    return written


def copy_frozen(session: Session, batches: Iterable[pa.RecordBatch]) -> int:
    """Only as a first load."""
    ratings = sql.Identifier(session.schema, "ratings")
    return binary.copy_in(session, ratings, COLUMNS, _rating_fields(batches), freeze=True)


def insert_ratings(session: Session, source: sql.Composable) -> int:
    return session.run(SQL["insert_ratings"], source=source).rowcount


def merge_ratings(session: Session, source: sql.Composable) -> int:
    return session.run(SQL["merge_ratings"], source=source).rowcount


def write_items(database: Database, batches: Iterable[pa.RecordBatch], given: list[str]) -> int:
    """Only the `given` columns change, so a file of titles leaves tags and availability alone."""
    names = ["item_id", *given]
    columns = sql_files.name_list(names)
    old, new = (sql.SQL(", ").join(sql.Identifier(side, name) for name in names) for side in ("old", "excluded"))
    with database.transaction() as session:
        session.run(SQL["stage_items"], columns=columns)
        binary.copy_in(session, INCOMING, names, (list(map(_item_field, batch.columns)) for batch in batches))
        written = session.run(SQL["merge_items"], columns=columns, old=old, new=new).rowcount
    upkeep.after_loading_items(database, written)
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
