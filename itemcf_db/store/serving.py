"""Calls the SQL functions. No score is worked out in Python."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from itemcf_db.ids import Id
from itemcf_db.results import Contribution, Prediction, Recommendation, SimilarItem
from itemcf_db.store.database import Database, Row

TITLE = "(SELECT i.title FROM itemcf.items i WHERE i.item_id = r.item_id)"
FILTER_TYPES = {
    "include": "itemcf.item_key[]",
    "exclude": "itemcf.item_key[]",
    "tags": "text[]",
    "max_per_cluster": "int",
    "fill": "boolean",
    "rank_by": "text",
}
PAIRS_PER_CALL = 5000
USERS_PER_CALL = 200


@dataclass(frozen=True)
class ListRequest:
    n: int
    filters: dict[str, Any]

    def arguments(self, first: int) -> str:
        """SQL for the arguments from n on, with parameters numbered from `first`."""
        named = (f", {name} => ${first + 1 + at}::{FILTER_TYPES[name]}" for at, name in enumerate(self.filters))
        return f"n => ${first}::int{''.join(named)}"

    @property
    def values(self) -> tuple[Any, ...]:
        return self.n, *self.filters.values()


def predict(database: Database, user_id: Id, item_id: Id) -> Prediction:
    return Prediction(*database.fetch("SELECT * FROM itemcf.predict_detail($1, $2)", user_id, item_id)[0])


def predict_many(database: Database, user_ids: Sequence[Id], item_ids: Sequence[Id]) -> list[Row]:
    """Rating, source and neighbours for each pair, in order."""
    by_user = defaultdict(list)
    for place, user_id in enumerate(user_ids):
        by_user[user_id].append(place)
    grouped = [place for places in by_user.values() for place in places]
    size = max(100, min(PAIRS_PER_CALL, -(-len(grouped) // database.width)))

    def call(places: Sequence[int]) -> list[Row]:
        return database.fetch(
            """SELECT asked.places[p.place], p.rating, p.source, p.neighbors
               FROM (SELECT user_id, array_agg(item_id) AS item_ids, array_agg(place) AS places
                     FROM unnest($1::itemcf.user_key[], $2::itemcf.item_key[], $3::int[]) pair(user_id, item_id, place)
                     GROUP BY user_id) asked,
                    LATERAL itemcf.predict_items(asked.user_id, asked.item_ids) p""",
            [user_ids[place] for place in places],
            [item_ids[place] for place in places],
            places,
        )

    answers: list[Row] = [()] * len(user_ids)
    for rows in database.map(call, _chunks(grouped, size)):
        for row in rows:
            answers[row[0]] = row[1:]
    return answers


def recommend(database: Database, user_id: Id, request: ListRequest) -> list[Recommendation]:
    statement = f"SELECT r.*, {TITLE} FROM itemcf.recommend($1, {request.arguments(2)}) r"
    return [Recommendation(*row) for row in database.fetch(statement, user_id, *request.values)]


def recommend_for(
    database: Database, item_ids: list[Id], ratings: list[float | None], request: ListRequest
) -> list[Recommendation]:
    statement = (
        f"SELECT r.*, {TITLE} FROM itemcf.recommend_for($1::itemcf.item_key[], $2::float8[], {request.arguments(3)}) r"
    )
    return [Recommendation(*row) for row in database.fetch(statement, item_ids, ratings, *request.values)]


def recommend_batches(database: Database, user_ids: list[Id], request: ListRequest) -> Iterator[tuple[int, list[Row]]]:
    """Per batch, the number of users and their rows: a user id, then a Recommendation's fields."""
    statement = f"""SELECT u.id, r.*, {TITLE}
                    FROM unnest($1::itemcf.user_key[]) u(id),
                         LATERAL itemcf.recommend(u.id, {request.arguments(2)}) r"""
    return database.map(
        lambda batch: (len(batch), database.fetch(statement, batch, *request.values)), _chunks(user_ids, USERS_PER_CALL)
    )


def recommend_many(database: Database, user_ids: list[Id], request: ListRequest) -> dict[Id, list[Recommendation]]:
    lists: dict[Id, list[Recommendation]] = {user_id: [] for user_id in user_ids}
    for _, rows in recommend_batches(database, list(lists), request):
        for row in rows:
            lists[row[0]].append(Recommendation(*row[1:]))
    return lists


def similar_items(database: Database, item_id: Id, n: int) -> list[SimilarItem]:
    statement = f"SELECT r.*, {TITLE} FROM itemcf.similar_items($1, $2::int) r"
    return [SimilarItem(*row) for row in database.fetch(statement, item_id, n)]


def explain(database: Database, what: str, user_id: Id, item_id: Id) -> list[Contribution]:
    statement = f"SELECT r.*, {TITLE} FROM itemcf.explain_{what}($1, $2) r"
    return [Contribution(*row) for row in database.fetch(statement, user_id, item_id)]


def _chunks(values: list[Any], size: int) -> list[list[Any]]:
    return [values[start : start + size] for start in range(0, len(values), size)]
