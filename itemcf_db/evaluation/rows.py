"""The stored ratings or events as rows to divide."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import Array, Catalogue
from itemcf_db.store.connection.database import Database
from itemcf_db.store.events import counting
from itemcf_db.store.events import reading as event_reading
from itemcf_db.store.model import catalogue
from itemcf_db.store.ratings.reading import Reader
from itemcf_db.store.schema.shape import Shape


class EventDetails(NamedTuple):
    """What events have besides a value, which is their amount. A guest is user -1."""

    kinds: Array
    baskets: Array
    kind_names: pa.Array
    meanings: list[dict[str, Any]]
    """The rows of `event_kinds`."""


@dataclass(frozen=True)
class Rows:
    """Ratings or events. Users and items are numbered in the order of their ids, so ties fall the same way."""

    users: Array
    items: Array
    values: Array
    times: Array
    details: EventDetails | None = None
    catalogue: Catalogue | None = None

    def take(self, which: Array) -> "Rows":
        details = self.details and self.details._replace(
            kinds=self.details.kinds[which], baskets=self.details.baskets[which]
        )
        return Rows(
            self.users[which], self.items[which], self.values[which], self.times[which], details, self.catalogue
        )

    def once_each(self) -> "Rows":
        return self.take(np.unique(self.pairs, return_index=True)[1])

    @property
    def pairs(self) -> Array:
        return pair_keys(self.users, self.items)

    def __len__(self) -> int:
        return len(self.users)


def pair_keys(users: Array, items: Array) -> Array:
    return np.asarray(users.astype(np.int64) << 32 | items)


class Stored(NamedTuple):
    user_ids: pa.Array
    item_ids: pa.Array
    rows: Rows


def read_stored(database: Database, shape: Shape) -> Stored:
    with database.session() as session:
        reader = Reader(database, session, shape)
        user_ids, item_ids, rows = _read_events(reader) if shape.counts_events else _read_ratings(reader)
        texts = catalogue.read_texts(session, shape.item_type)
    item_ids = catalogue.followed_by(item_ids, [texts.item_ids])
    return Stored(user_ids, item_ids, replace(rows, catalogue=texts.among(item_ids)))


def _read_ratings(reader: Reader) -> Stored:
    user_ids, item_ids, ratings = reader.everything(timed=True)
    values = ratings.values.clip(*reader.shape.scale) if reader.shape.scale else ratings.values
    return Stored(user_ids, item_ids, Rows(ratings.users.astype(np.int32), ratings.items, values, ratings.times))


def _read_events(reader: Reader) -> Stored:
    log = event_reading.everything(reader)
    details = EventDetails(log.kinds, log.baskets, log.kind_names, counting.read_kinds(reader.session))
    rows = Rows(log.users, log.items, log.amounts, log.times, details)
    # So that lots fall the same way wherever the rows lie in the table.
    return Stored(log.user_ids, log.item_ids, rows.take(np.lexsort((log.times, log.items, log.users))))
