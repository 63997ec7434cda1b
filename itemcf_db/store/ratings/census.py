"""How many ratings there are, and whose."""

from typing import NamedTuple

from psycopg import sql

from itemcf_db.ids import Id
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session

SQL = sql_files.beside(__file__)


class Counts(NamedTuple):
    ratings: int
    users: int
    items: int
    off_scale: int


def distinct(session: Session, column: str) -> sql.Composable:
    return session.compose(SQL["distinct"], column=sql.Identifier(column))


def has_values(session: Session) -> bool:
    """Whether some rating is other than 1."""
    return bool(session.one(SQL["has_values"]))


def count_rated(session: Session, item_ids: list[Id]) -> int:
    """How many of these items somebody has rated."""
    return int(session.one(SQL["count_rated"], item_ids))


def count(session: Session, low: float, high: float) -> Counts:
    users, items = distinct(session, "user_id"), distinct(session, "item_id")
    off_scale = session.compose(SQL["off_scale"])
    return Counts(*session.run(SQL["count"], low, high, users=users, items=items, off_scale=off_scale).fetchall()[0])


def count_from_the_model(session: Session, low: float, high: float) -> Counts | None:
    """Only what has changed since the last run is read. None where the log cannot say what that is."""
    if session.one(SQL["has_unlisted_changes"]):
        return None
    off_scale = session.compose(SQL["off_scale"])
    return Counts(*session.run(SQL["count_from_the_model"], low, high, off_scale=off_scale).fetchall()[0])


def all_users(session: Session) -> list[Id]:
    return [user_id for (user_id,) in session.run(SQL["distinct"], column=sql.Identifier("user_id"))]


def estimated_ratings(session: Session) -> float:
    """As of the table's last ANALYZE or VACUUM."""
    return float(session.one(SQL["estimate"], session.name_of(session.tables.ratings)))


def is_in_use(session: Session) -> bool:
    """Whether there are ratings, events or a model."""
    with session.glance():
        return bool(session.one(SQL["is_in_use"]))


def count_events(session: Session) -> int:
    return int(session.one(SQL["count_events"]))


def has_stars(session: Session) -> bool:
    """Whether the ratings are opinions on a scale, and not counts of events."""
    return bool(session.one(SQL["has_stars"]))
