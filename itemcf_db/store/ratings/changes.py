"""The log of changes that no refresh has seen."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session

SQL = sql_files.beside(__file__)


@dataclass(frozen=True, kw_only=True)
class Pending:
    """Rows are taken by id, not up to a watermark, so one that commits late is simply left for next time."""

    change_ids: list[int]
    forgetting_ids: list[int]
    user_ids: list[Any]
    item_ids: list[Any]
    count: int
    has_bulk_change: bool

    def __bool__(self) -> bool:
        return bool(self.change_ids or self.forgetting_ids)


def read(session: Session, *, with_forgettings: bool = True) -> Pending:
    """Read this before the ratings, so that they hold at least the changes that will be marked as seen."""
    forgetting_ids = [number for (number,) in session.run(SQL["forgettings"])] if with_forgettings else []
    by_forgetting = session.compose(SQL["made_by_forgetting"])
    rows = session.run(SQL["read"], with_forgettings, made_by_forgetting=by_forgetting).fetchall()
    listed = [row for row in rows if row[1] is not None]
    return Pending(
        change_ids=[row[0] for row in rows],
        forgetting_ids=forgetting_ids,
        user_ids=[row[1] for row in listed],
        item_ids=[row[2] for row in listed],
        count=sum(row[3] for row in rows),
        has_bulk_change=len(listed) < len(rows),
    )


def any_waiting(session: Session) -> bool:
    """Whether there are changes, apart from those that forgot a user."""
    return bool(session.one(SQL["any_waiting"], made_by_forgetting=session.compose(SQL["made_by_forgetting"])))


def forgetting_is_due(session: Session, delay: timedelta) -> bool:
    return bool(session.one(SQL["forgetting_is_due"], delay))


def consume(session: Session, pending: Pending) -> None:
    session.run(SQL["consume"], pending.change_ids)
    session.run(SQL["consume_forgettings"], pending.forgetting_ids)
