"""Many answers at once, over several connections."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from itemcf_db.ids import Id
from itemcf_db.results import Prediction, Recommendation
from itemcf_db.store.connection.database import Database

MOST_PAIRS, FEWEST_PAIRS = 5000, 100  # in one call
USERS_PER_CALL = 200


def predict_many(database: Database, user_ids: Sequence[Id], item_ids: Sequence[Id]) -> list[Prediction]:
    places_by_user = defaultdict(list)
    for place, user_id in enumerate(user_ids):
        places_by_user[user_id].append(place)
    grouped = [place for places in places_by_user.values() for place in places]
    size = max(FEWEST_PAIRS, min(MOST_PAIRS, len(grouped) // database.width + 1))

    def call(places: list[int]) -> Sequence[Any]:
        users, items = [user_ids[place] for place in places], [item_ids[place] for place in places]
        return database.fetch(database.answers.predict_many, {"user_ids": users, "item_ids": items, "places": places})

    found = {row[0]: Prediction(*row[1:]) for rows in database.map(call, _chunks(grouped, size)) for row in rows}
    return [found[place] for place in range(len(user_ids))]


def recommend_batches(
    database: Database, user_ids: list[Id], arguments: Mapping[str, Any]
) -> Iterator[tuple[int, Sequence[Any]]]:
    """Per batch, the number of users and their rows: a user id, then a Recommendation's fields."""
    statement = database.answers.lists_of_users(tuple(arguments))

    def call(users: list[Id]) -> tuple[int, Sequence[Any]]:
        return len(users), database.fetch(statement, {"user_ids": users, **arguments})

    return database.map(call, _chunks(user_ids, USERS_PER_CALL))


def recommend_many(
    database: Database, user_ids: list[Id], arguments: Mapping[str, Any]
) -> dict[Id, list[Recommendation]]:
    lists: dict[Id, list[Recommendation]] = {user_id: [] for user_id in user_ids}
    for _, rows in recommend_batches(database, list(lists), arguments):
        for user_id, *row in rows:
            lists[user_id].append(Recommendation(*row))
    return lists


def _chunks(values: list[Any], size: int) -> list[list[Any]]:
    return [values[start : start + size] for start in range(0, len(values), size)]
