"""The table `followed`: what is followed, and how that has gone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import delete, insert, select, update

from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.schema import shape
from itemcf_db.store.sources.parsing import SETTINGS

SQL = sql_files.beside(__file__)
RATINGS, ITEMS = "ratings", "items"
LOCK_WAIT = 0.1  # seconds. While we wait for a lock, the application may be queueing behind us.


@dataclass(frozen=True, kw_only=True)
class Followed:
    """`\\d+ followed` explains the columns."""

    what: str
    relation: str | None = None
    relation_oid: int | None = None
    query: str | None = None
    search_path: str = ""
    columns: dict[str, list[Any]]
    kind: str | None = None
    dates: str | None = None
    guest: str | None = None
    problem: str | None = None
    unusable: int = 0
    misfits: int = 0
    compared_at: datetime | None = None
    compare_seconds: float = 0
    recent_since: datetime | None = None
    recent_rows: int = 0

    @property
    def label(self) -> str:
        return self.relation or "a query"

    def is_same_table_as(self, old: "Followed") -> bool:
        return bool(self.relation) and (self.relation == old.relation or self.relation_oid == old.relation_oid)

    def keeps_rows_of(self, old: "Followed") -> bool:
        """Ratings and events that came from another table stay as they are. Any others are compared again."""
        return self.what == RATINGS and bool(self.relation and old.relation) and not self.is_same_table_as(old)


def read(session: Session) -> dict[str, Followed]:
    rows = session.execute(select(session.tables.followed))
    return {row.what: Followed(**row._asdict()) for row in rows}


def replace(session: Session, new: Followed) -> None:
    old = read(session).get(new.what)
    if old and new.keeps_rows_of(old):
        remove(session, new.what)
    elif old and "rating" in old.columns and "rating" not in new.columns:
        session.run(SQL["make_way_for_events"])
    table = session.tables.followed
    session.execute(delete(table).where(table.c.what == new.what))
    session.execute(insert(table).values(**vars(new)))


def change(session: Session, what: str, **columns: Any) -> None:
    table = session.tables.followed
    session.execute(update(table).where(table.c.what == what).values(columns))


def remove(session: Session, what: str) -> bool:
    """The rows that came from it stay."""
    table = session.tables.followed
    session.run(SQL["drop_claims" if what == RATINGS else "drop_item_claims"])
    return bool(session.execute(delete(table).where(table.c.what == what)).rowcount)


def current_search_path(session: Session) -> str:
    return str(session.one(SQL["current_search_path"]))


@contextmanager
def turn(database: Database) -> Iterator[Session]:
    """A transaction in which nobody else follows."""
    with database.transaction() as session:
        session.lock("follow")
        act_as_owner(session)
        yield session


def act_as_owner(session: Session) -> None:
    """For the rest of the transaction."""
    shape.refuse_all_but_the_owner(session, "read its sources")
    session.run(SQL["as_owner"], shape.owner(session))
    session.run(SETTINGS)
    session.limit_lock_waits(LOCK_WAIT)


def enter_search_path(session: Session, followed: Followed) -> None:
    session.run(SQL["search_path"], followed.search_path)
