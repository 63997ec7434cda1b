"""Writes checked events, all or nothing."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from psycopg import sql

from itemcf_db.arrays import POSTGRES_EPOCH
from itemcf_db.store import first_load, upkeep
from itemcf_db.store.connection import binary, sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.events import counting, precounting
from itemcf_db.store.ratings import census
from itemcf_db.store.ratings.loading import copy_frozen
from itemcf_db.tables import EVENT_COLUMNS as COLUMNS

SQL = sql_files.beside(__file__)
INCOMING = sql.Identifier("pg_temp", "itemcf_incoming")


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """What is known of the events before they are written."""

    kinds: dict[str, int]
    """How many there are of each."""
    are_totals: bool = False
    """As play counts are: a later load replaces them, and does not add to them."""


def write_events(database: Database, batches: Iterable[pa.RecordBatch], manifest: Manifest) -> int:
    """`batches` holds the columns of `events`, sorted by pair. Returns the number of rows added."""
    with database.transaction() as session:
        written = _fill(session, manifest, lambda: _copy_with_ratings(session, batches))
        frozen = written is not None
        if written is None:
            session.run(SQL["stage"])
            binary.copy_in(session, INCOMING, COLUMNS, _fields(batches))
            written = _merge(session, INCOMING, manifest)
    finish(database, written, frozen=frozen)
    return written


def write_selected(session: Session, source: sql.Composable, manifest: Manifest) -> int:
    """As `write_events`, from a relation. Call `finish` after the commit."""

    def insert() -> int:
        inserted = session.run(SQL["insert"], source=source, columns=sql_files.name_list(COLUMNS)).rowcount
        session.run(SQL["count_all"])
        return inserted

    written = _fill(session, manifest, insert)
    return _merge(session, source, manifest) if written is None else written


def finish(database: Database, written: int, *, frozen: bool = False) -> None:
    counting.count_the_uncounted(database)
    upkeep.after_loading_events(database, written, frozen=frozen)


def _fill(session: Session, manifest: Manifest, write_both: Callable[[], int]) -> int | None:
    def write() -> int:
        session.run(SQL["learn_kinds"], list(manifest.kinds))
        return write_both()

    with session.glance():
        if census.has_stars(session):
            return None
    tables = session.tables.ratings, session.tables.events
    return first_load.fill(session, tables, sum(manifest.kinds.values()), write)


def _copy_with_ratings(session: Session, batches: Iterable[pa.RecordBatch]) -> int:
    kinds, end_of_time = pa.Table.from_pylist(counting.read_kinds(session)), session.one(SQL["end_of_time"])
    with tempfile.TemporaryFile() as spool:
        passing = precounting.passing_through(batches, kinds, end_of_time, spool)
        written = binary.copy_in(
            session, sql.Identifier(session.schema, "events"), COLUMNS, _fields(passing), freeze=True
        )
        copy_frozen(session, precounting.spooled(spool))
    return written


def _merge(session: Session, source: sql.Composable, manifest: Manifest) -> int:
    session.lock("load")  # or two loads of one file would each find its rows missing
    return session.run(SQL["merge"], manifest.are_totals, source=source, columns=sql_files.name_list(COLUMNS)).rowcount


def _fields(batches: Iterable[pa.RecordBatch]) -> Iterator[list[binary.Column]]:
    for batch in batches:
        *columns, times, baskets = batch.columns
        yield [binary.as_column(column) for column in (*columns, pc.subtract(times, POSTGRES_EPOCH), baskets)]
