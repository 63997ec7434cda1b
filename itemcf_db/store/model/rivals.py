"""The plain answers that evaluation holds the model against. They run in a scratch schema, whose ids are bigint."""

from datetime import datetime

import numpy as np

from itemcf_db.arrays import Array
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Row, Session

SQL = sql_files.beside(__file__)


def bias_only(session: Session, users: list[int], items: list[int]) -> list[float]:
    """What the baseline alone would predict for each pair."""
    return list(session.one(SQL["bias_only"], users, items))


def popular(session: Session, users: list[int], n: int, since: datetime | None, repeats: str) -> list[Row]:
    """User, rank and item."""
    return session.run(SQL["popular"], users, n, since, repeats).fetchall()


def own_most_frequent(session: Session, users: list[int], n: int) -> list[Row]:
    return session.run(SQL["own_most_frequent"], users, n).fetchall()


def may_be_listed(session: Session, users: Array, items: Array, repeats: str) -> Array:
    """The places of the pairs that a list with these `repeats` could hold."""
    return np.array(session.one(SQL["may_be_listed"], users.tolist(), items.tolist(), repeats), np.int64)
