"""Fills an empty `ratings` with its indexes off, since they are far quicker to make afterwards."""

from collections.abc import Callable
from typing import NamedTuple

from psycopg import errors, sql

from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.ratings.census import is_in_use

SQL = sql_files.beside(__file__)
BULK_ROWS = 50_000


class _Layout(NamedTuple):
    key: str
    by_item: str
    on_insert: str
    workers: int | None


def fill(session: Session, rows: int, write: Callable[[], int]) -> int | None:
    """Calls `write`, which may COPY FREEZE, and returns its count. None if the table must be filled the usual way."""
    layout = _take_over(session) if rows >= BULK_ROWS else None
    if layout is None:
        return None
    written = write()
    session.run(
        SQL["restore"],
        key=sql.SQL(layout.key),
        by_item=sql.SQL(layout.by_item),
        on_insert=sql.SQL(layout.on_insert),
        written=sql.Literal(written),
    )
    if layout.workers is None:
        session.run(SQL["reset_workers"])
    return written


def _take_over(session: Session) -> _Layout | None:
    """Strip the table if it is new and idle. Returns what it takes to restore it."""
    if is_in_use(session):
        return None
    table = session.name_of(session.tables.ratings)
    try:
        with session.transaction():
            session.run(SQL["lock"])
            if is_in_use(session) or not session.one(SQL["is_restorable"], table):
                return None
            layout = _Layout(*session.run(SQL["layout"], table).fetchall()[0])
            session.run(SQL["strip"], workers=sql.Literal(1 if layout.workers is None else layout.workers))
    except (errors.LockNotAvailable, errors.InsufficientPrivilege, errors.DependentObjectsStillExist):
        return None
    return layout
