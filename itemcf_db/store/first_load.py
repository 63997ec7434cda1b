"""Fills a new schema's tables with their indexes and triggers off, since indexes are far quicker to make afterwards."""

from collections.abc import Callable, Sequence

from psycopg import errors, sql
from sqlalchemy import Table

from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.ratings.census import is_in_use

SQL = sql_files.beside(__file__)
BULK_ROWS = 50_000


def fill(session: Session, tables: Sequence[Table], rows: int, write: Callable[[], int]) -> int | None:
    """Calls `write`, which may COPY FREEZE, and returns its count. None if the tables must be filled the usual way."""
    restoring = _take_over(session, [session.name_of(table) for table in tables]) if rows >= BULK_ROWS else None
    if restoring is None:
        return None
    written = write()
    session.run(SQL["restore"], statements=sql.SQL(restoring), written=sql.Literal(written))
    return written


def _take_over(session: Session, tables: list[str]) -> str | None:
    """Strip the tables if they are new and idle. Returns the SQL that restores them."""
    if is_in_use(session):
        return None
    names = sql.SQL(", ".join(tables))
    try:
        with session.transaction():
            session.run(SQL["lock"], tables=names)
            if is_in_use(session) or not session.one(SQL["is_restorable"], tables):
                return None
            stripping, restoring = session.run(SQL["layout"], tables).fetchall()[0]
            session.run(SQL["strip"], statements=sql.SQL(stripping), tables=names)
    except (errors.LockNotAvailable, errors.InsufficientPrivilege, errors.DependentObjectsStillExist):
        return None
    return str(restoring)
