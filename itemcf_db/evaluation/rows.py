"""The stored ratings, and a given test set, as rows to divide."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import Array, no_times
from itemcf_db.inputs.columns import Wanted
from itemcf_db.inputs.ratings import RatingsStage
from itemcf_db.inputs.workspace import workspace
from itemcf_db.store.connection import binary
from itemcf_db.store.connection.database import Database
from itemcf_db.store.ratings.reading import Reader
from itemcf_db.store.schema.shape import Shape


@dataclass(frozen=True)
class Rows:
    """Ratings, one per entry. Users and items are numbered in the order of their ids, so ties fall the same way."""

    users: Array
    items: Array
    values: Array
    times: Array

    def take(self, which: Array) -> "Rows":
        return Rows(*(column[which] for column in vars(self).values()))

    @property
    def pairs(self) -> Array:
        return pair_keys(self.users, self.items)

    def __len__(self) -> int:
        return len(self.users)


def pair_keys(users: Array, items: Array) -> Array:
    return np.asarray(users.astype(np.int64) << 32 | items)


def read_rows(database: Database, shape: Shape, test: Any = None) -> tuple[Rows, Rows | None]:
    """The stored ratings, and the given test set if there is one."""
    with database.session() as session:
        user_ids, item_ids, ratings = Reader(database, session, shape).everything(timed=True)
    values = ratings.values.clip(*shape.scale) if shape.scale else ratings.values
    rows = Rows(ratings.users.astype(np.int32), ratings.items, values, ratings.times)
    if test is None:
        return rows, None

    with workspace() as (engine, scratch):
        stage = RatingsStage(engine, scratch, Wanted.ratings(time=False), scale=shape.scale)
        stage.read(test, encoding=None)
        stage.check(shape.id_types, skip_bad=False)
        given = pa.Table.from_batches(stage.batches())
    users = _numbered(binary.conform(given["user_id"], shape.user_type), user_ids)
    items = _numbered(binary.conform(given["item_id"], shape.item_type), item_ids)
    # A log of events has no ratings to miss, and each of its rows is relevant.
    values = given["rating_value"].to_numpy() if stage.has_ratings else np.full(len(users), np.inf)
    return rows, Rows(users, items, values, no_times(len(users)))


def _numbered(ids: pa.Array, known: pa.Array) -> Array:
    """Ids that were never stored are numbered after the rest."""
    return binary.places(ids, pa.concat_arrays([known, ids]).unique())
