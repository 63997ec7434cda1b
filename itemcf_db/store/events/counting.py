"""How events count: their kinds, and the pairs that their writers had to leave uncounted."""

from typing import Any

from sqlalchemy import delete, insert, select

from itemcf_db.results import Kind
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session

SQL = sql_files.beside(__file__)


def count_the_uncounted(database: Database) -> None:
    with database.transaction() as session:
        if session.one(SQL["has_uncounted"]) and not session.is_read_only():
            session.run(SQL["count_the_uncounted"])


def describe_kinds(session: Session, counts: dict[str, int]) -> list[Kind]:
    """What each kind counts as, or would. The commonest comes first."""
    rows = session.run(SQL["describe_kinds"], list(counts))
    kinds = [Kind(name, counts[name], *meaning) for name, *meaning in rows]
    return sorted(kinds, key=lambda kind: (-kind.events, kind.name))


def unknown_kinds(session: Session) -> list[str]:
    return [name for (name,) in session.run(SQL["unknown_kinds"])]


def read_kinds(session: Session) -> list[dict[str, Any]]:
    return [row._asdict() for row in session.execute(select(session.tables.event_kinds))]


def replace_kinds(session: Session, kinds: list[dict[str, Any]]) -> None:
    session.execute(delete(session.tables.event_kinds))
    session.execute(insert(session.tables.event_kinds).values(kinds))


def learn_kinds(session: Session, kinds: list[str]) -> None:
    session.run(SQL["learn_kinds"], kinds)


def taken_kinds(session: Session) -> list[str]:
    """The kinds that the served model counts as taking an item."""
    return [name for (name,) in session.run(SQL["taken_kinds"])]
