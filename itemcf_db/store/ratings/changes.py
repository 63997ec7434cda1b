"""The log of changes that no refresh has seen."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session

SQL = sql_files.beside(__file__)


class Change(NamedTuple):
    change_id: int
    user_id: Any
    item_id: Any
    ratings: int
    old_rating: float  # NaN where the pair is new
    old_time: bytes  # as PostgreSQL sends it


@dataclass(frozen=True)
class Pending:
    """Rows are taken by id, not up to a watermark, so one that commits late is simply left for next time."""

    rows: list[Change]

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def count(self) -> int:
        return sum(row.ratings for row in self.rows)

    @property
    def has_bulk_change(self) -> bool:
        return any(row.user_id is None and row.item_id is None for row in self.rows)

    @property
    def of_ratings(self) -> list[Change]:
        """And of baskets."""
        return [row for row in self.rows if row.ratings]

    @property
    def edited_items(self) -> list[Any]:
        return list({row.item_id: None for row in self.rows if row.item_id is not None and not row.ratings})

    @property
    def has_forgetting(self) -> bool:
        return any(row.user_id is not None and row.item_id is None for row in self.rows)

    @property
    def first_of_each_pair(self) -> list[Change]:
        of_pairs = [row for row in self.rows if row.user_id is not None and row.item_id is not None]
        return list({(row.user_id, row.item_id): row for row in reversed(of_pairs)}.values())


def read(session: Session, *, with_forgettings: bool = True) -> Pending:
    """Read this before the ratings, so that they hold at least the changes that will be marked as seen."""
    return Pending([Change(*row) for row in session.run(SQL["read"], with_forgettings)])


def read_late(session: Session, pending: Pending) -> list[Change]:
    """The first change of each pair that has come since `pending` was read."""
    known = {row.change_id for row in pending.rows}
    return Pending([row for row in read(session).rows if row.change_id not in known]).first_of_each_pair


def any_waiting(session: Session) -> bool:
    """Whether there are changes, apart from forgotten users."""
    return bool(session.one(SQL["any_waiting"]))


def forgetting_is_due(session: Session, delay: timedelta) -> bool:
    return bool(session.one(SQL["forgetting_is_due"], delay))


def consume(session: Session, pending: Pending) -> None:
    session.run(SQL["consume"], [row.change_id for row in pending.rows])
