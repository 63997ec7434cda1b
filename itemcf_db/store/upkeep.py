"""VACUUM and ANALYZE after our own writes, so that storage stays bounded whatever autovacuum does."""

from contextlib import suppress

from psycopg import errors, sql
from sqlalchemy import Table

from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.ratings import census

SQL = sql_files.beside(__file__)
LARGE_LOAD = 0.1  # of the table
MANY_ROWS = 1000


def after_run(database: Database, *, analyze: bool) -> None:
    """Reclaim the rows that a build or refresh replaced, or that a failed one left."""
    tables = database.tables
    logs = tables.changes, tables.clock, tables.standouts, tables.model, tables.builds, tables.last_failure
    queues = tables.uncounted, tables.follow_queue, tables.followed_owners, tables.heartbeat
    with database.session() as session:
        _vacuum(session, [*tables.fitted, *logs, *queues])
        if analyze:  # only the keys: statistics on the arrays are slow to take and no plan uses them
            keys = (
                sql.SQL("{} ({})").format(_name(t), sql_files.name_list(t.primary_key.columns.keys()))
                for t in tables.fitted
            )
            _analyze(session, sql.SQL(", ").join(keys))


def after_loading_ratings(database: Database, written: int, *, frozen: bool = False) -> None:
    """Fresh statistics and visibility, after a load that is large for the table. Frozen rows are visible already."""
    ratings = database.tables.ratings
    with database.session() as session:
        if written > LARGE_LOAD * census.estimated_ratings(session) or frozen:
            if not frozen:
                _vacuum(session, [ratings])
            _analyze(session, _name(ratings))


def after_loading_events(database: Database, written: int, *, frozen: bool) -> None:
    if written > MANY_ROWS:
        with database.session() as session:
            _analyze(session, _name(database.tables.events))
    after_loading_ratings(database, written, frozen=frozen)


def after_loading_items(database: Database, written: int) -> None:
    if written > MANY_ROWS:
        with database.session() as session:
            _analyze(session, _name(database.tables.items))


def _analyze(session: Session, tables: sql.Composable) -> None:
    with session.transaction():
        session.run(SQL["analyze"], tables=tables)


def _vacuum(session: Session, tables: list[Table]) -> None:
    """VACUUM runs in no transaction, so only the session's own setting can lift a role's timeout."""
    names = sql.SQL(", ").join(map(_name, tables))
    if session.is_proxied():  # a pooler might hand that setting to another client
        with suppress(errors.QueryCanceled):  # autovacuum will finish the work
            session.run(SQL["vacuum"], tables=names)
        return
    timeout = session.one(SQL["timeout"])
    session.run(SQL["lift_timeout"])
    try:
        session.run(SQL["vacuum"], tables=names)
    finally:
        session.run(SQL["restore_timeout"], timeout)


def _name(table: Table) -> sql.Identifier:
    return sql.Identifier(str(table.schema), table.name)
