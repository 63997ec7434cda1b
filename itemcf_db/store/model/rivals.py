"""The plain answers that evaluation holds the model against. They run in a scratch schema, whose ids are bigint."""

from datetime import datetime

from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Row, Session

SQL = sql_files.beside(__file__)


def bias_only(session: Session, users: list[int], items: list[int]) -> list[float]:
    """What the baseline alone would predict for each pair."""
    return list(session.one(SQL["bias_only"], users, items))


def popular(session: Session, users: list[int], n: int, since: datetime | None) -> list[Row]:
    """User, rank and item."""
    return session.run(SQL["popular"], users, n, since).fetchall()
