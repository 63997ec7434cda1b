"""Keeps `ratings` in step with an application's own table, through triggers on it."""

import hashlib
from typing import NamedTuple

from psycopg import sql

from itemcf_db.errors import ItemCFError
from itemcf_db.store import upkeep
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.schema import changing, definitions

SQL = sql_files.beside(__file__)
EVENTS = {
    "INSERT": "REFERENCING NEW TABLE AS new_rows",
    "UPDATE": "REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows",
    "DELETE": "REFERENCING OLD TABLE AS old_rows",
    "TRUNCATE": "",
}
TIME_TYPES = ("timestamptz", "timestamp", "date", "int4", "int8", "float8", "numeric")
LOCK_WAIT = 5  # seconds


class Source(NamedTuple):
    name: str  # quoted and qualified
    is_partitioned: bool


def find_table(database: Database, table: str) -> Source:
    with database.session() as session:
        found = session.run(SQL["find_table"], table, database.schema).fetchone()
    if not found:
        raise ItemCFError(f"There is no table {table!r} to follow. Name one of your own, as schema.table.")
    return Source(*found)


def start(database: Database, source: Source, columns: list[str]) -> tuple[int, int]:
    """`columns` names the user, item, rating and time, with '' for none. Returns the pairs and the unusable rows.

    The copy's snapshot is taken while the new triggers' lock holds writers off, so every write is either in
    the copy or caught by a trigger. Writers then go on during the copy, into the backlog.
    """
    with database.own_session() as copier, copier.transaction("REPEATABLE READ"):
        with database.transaction() as session:
            session.run(SQL["may_read"], table=sql.SQL(source.name))  # fails now, not later
            _remove_triggers(session, recheck=source.name)
            session.run(SQL["register"], source.name)
            _create_triggers(session, source, columns)
            copier.run(SQL["take_snapshot"])
        copier.run(SQL["copy"], texts=sql.SQL(copier.one(SQL["reading_query"], source.name, columns)))
    with database.transaction() as session:
        written = session.run(SQL["write_ratings"]).rowcount
        session.run(SQL["drop_rechecks"])
    with database.transaction() as session:
        # Making them again waits out the writers that are still adding to the backlog. LOCK would take more rights.
        _create_triggers(session, source, columns)
        session.run(SQL["mark_copied"])
    apply_backlog(database)
    upkeep.after_loading_ratings(database, written)
    with database.transaction() as session:
        return written, session.one(SQL["unusable_rows"])


def restart(database: Database) -> None:
    """Read the followed table again, if there is one, because what makes a row usable has changed."""
    with database.session() as session:
        found = session.run(SQL["followed"], _trigger_name(session, "INSERT")).fetchone()
    if found:
        table, arguments = found
        start(database, find_table(database, table), arguments.decode().split("\0")[:-1])


def stop(database: Database) -> bool:
    """The ratings stay. Returns whether a table was being followed."""
    with database.transaction() as session:
        return _remove_triggers(session)


def apply_backlog(database: Database) -> None:
    with database.transaction() as session:
        if session.one(SQL["has_backlog"]):
            session.run(SQL["apply_backlog"])


def _create_triggers(session: Session, source: Source, columns: list[str]) -> None:
    session.limit_lock_waits(LOCK_WAIT)
    for event, transition in EVENTS.items():
        # Writes straight to a partition fire no statement trigger of its parent.
        level = "FOR EACH ROW" if source.is_partitioned and transition else transition
        session.run(
            SQL["create_trigger"],
            name=sql.Identifier(_trigger_name(session, event)),
            event=sql.SQL(event),
            table=sql.SQL(source.name),
            level=sql.SQL(level),
            arguments=sql.SQL(", ").join(map(sql.Literal, columns)),
        )


def _trigger_name(session: Session, event: str) -> str:
    """Several recommenders may follow one table, so the names must differ."""
    return f"itemcf_{event.lower()}_{hashlib.sha256(session.schema.encode()).hexdigest()[:8]}"


def _remove_triggers(session: Session, recheck: str | None = None) -> bool:
    session.lock("follow")
    session.limit_lock_waits(LOCK_WAIT)
    with changing.as_owner(session):
        session.run(SQL["drop_triggers"])
        definitions.apply(session, ["_follow"])
    session.run(SQL["apply_backlog"])
    session.run(SQL["clear_rows"], recheck)
    return bool(session.run(SQL["unregister"]).rowcount)
