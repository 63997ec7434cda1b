"""The bounded views of a model that the report and the demo show."""

from psycopg import sql

from itemcf_db.ids import Id
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Row, Session

SQL = sql_files.beside(__file__)


def leading_items(session: Session, count: int, neighbors: int) -> list[Row]:
    """The most rated items: id, name, ratings, cluster, neighbours, and the ids and values of their weights."""
    names = {"name": _name(session, "s"), "neighbor_name": _name(session, "n")}
    return session.run(SQL["leading_items"], count, neighbors, **names).fetchall()


def clusters(session: Session, count: int, titles: int) -> list[Row]:
    """The largest clusters: id, name, size, and the names of their most rated items."""
    return session.run(SQL["clusters"], count, titles, name=_name(session, "leader")).fetchall()


def trending(session: Session, count: int) -> list[Row]:
    """Name, and share of the recent likes."""
    return session.run(SQL["trending"], count, name=_name(session, "t")).fetchall()


def histograms(session: Session) -> dict[str, list[Row]]:
    """Value and count: of ratings, and of ratings per user and per item, by powers of two."""
    return {
        "Rating values": session.run(SQL["rating_values"]).fetchall(),
        "Ratings per user": session.run(SQL["by_powers_of_two"], stats=sql.Identifier("user_stats")).fetchall(),
        "Ratings per item": session.run(SQL["by_powers_of_two"], stats=sql.Identifier("item_stats")).fetchall(),
    }


def typical_user(session: Session) -> Id:
    """A user whose history is of middling length."""
    user_id: Id = session.one(SQL["typical_user"])
    return user_id


def favourites(session: Session, user_id: Id, count: int) -> list[Row]:
    return session.run(SQL["favourites"], user_id, count, name=_name(session, "r")).fetchall()


def _name(session: Session, alias: str) -> sql.Composed:
    """SQL for the title of the alias's item, or else its id."""
    return session.compose(SQL["name"], id=sql.Identifier(alias, "item_id"))
