"""Single changes to the ratings."""

from datetime import datetime

from itemcf_db.ids import Id
from itemcf_db.store.database import Database


def rate(database: Database, user_id: Id, item_id: Id, rating: float, rated_at: datetime | None) -> None:
    database.fetch(
        """INSERT INTO itemcf.ratings (user_id, item_id, rating, rated_at) VALUES ($1, $2, $3, coalesce($4, now()))
           ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, rated_at = excluded.rated_at
           RETURNING 1""",
        user_id,
        item_id,
        rating,
        rated_at,
    )


def unrate(database: Database, user_id: Id, item_id: Id) -> bool:
    statement = "DELETE FROM itemcf.ratings WHERE user_id = $1 AND item_id = $2 RETURNING 1"
    return bool(database.fetch(statement, user_id, item_id))


def forget_user(database: Database, user_id: Id) -> int:
    return int(database.fetch("SELECT itemcf._forget_user($1)", user_id)[0][0])
