"""Many answers at once, over several connections."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain
from typing import Any

from itemcf_db.ids import Id
from itemcf_db.results import Lists, Prediction, Recommendation
from itemcf_db.store.connection.channel import Channel
from itemcf_db.tabular import Rows

MOST_PAIRS, FEWEST_PAIRS = 5000, 100  # in one call
USERS_PER_CALL = 200


def predict_many(channel: Channel, user_ids: Sequence[Id], item_ids: Sequence[Id]) -> Rows[Prediction]:
    places_by_user = defaultdict(list)
    for place, user_id in enumerate(user_ids):
        places_by_user[user_id].append(place)
    grouped = [place for places in places_by_user.values() for place in places]
    size = max(FEWEST_PAIRS, min(MOST_PAIRS, len(grouped) // channel.width + 1))

    def call(places: list[int]) -> Sequence[Any]:
        users, items = [user_ids[place] for place in places], [item_ids[place] for place in places]
        return channel.fetch(channel.answers.predict_many, {"user_ids": users, "item_ids": items, "places": places})

    found = {row[0]: Prediction(*row[1:]) for rows in channel.map(call, _chunks(grouped, size)) for row in rows}
    return Rows((found[place] for place in range(len(user_ids))), Prediction)


def recommend_batches(
    channel: Channel, user_ids: list[Id], arguments: Mapping[str, Any], sent: Mapping[Id, list[Id]] | None = None
) -> Iterator[tuple[int, Sequence[Any]]]:
    """Per batch, the number of users and their rows, less those `sent`: a user id, then a Recommendation's fields."""
    statement = channel.answers.lists_of_users(tuple(arguments))

    def call(users: list[Id]) -> tuple[int, Sequence[Any]]:
        own = [sent.get(user, []) if sent else [] for user in users]
        ends = list(accumulate(map(len, own), initial=0))
        places = {"firsts": [end + 1 for end in ends[:-1]], "lasts": ends[1:]}
        return len(users), channel.fetch(
            statement, {"user_ids": users, "sent": list(chain(*own)), **places, **arguments}
        )

    return channel.map(call, _chunks(user_ids, USERS_PER_CALL))


def recommend_many(channel: Channel, user_ids: list[Id], arguments: Mapping[str, Any]) -> Lists:
    lists = Lists({user_id: Rows([], Recommendation) for user_id in user_ids})
    for _, rows in recommend_batches(channel, list(lists), arguments):
        for user_id, *row in rows:
            lists[user_id].append(Recommendation(*row))
    return lists


def _chunks(values: list[Any], size: int) -> list[list[Any]]:
    return [values[start : start + size] for start in range(0, len(values), size)]
