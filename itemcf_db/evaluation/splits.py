"""Divides ratings into training and test rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import Array
from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.columns import Wanted
from itemcf_db.inputs.ratings import RatingsStage
from itemcf_db.inputs.workspace import workspace
from itemcf_db.store.connection import binary
from itemcf_db.store.connection.database import Database
from itemcf_db.store.ratings.reading import Reader
from itemcf_db.store.schema.shape import Shape


@dataclass(frozen=True)
class Plan:
    test: Any = None
    split: str = "random"
    test_share: float = 0.2
    last: int = 1
    folds: int | None = None
    n: int = 10
    relevant: float | None = None
    max_users: int | None = 10_000

    def __post_init__(self) -> None:
        counts = self.last, self.n, self.folds or 0, self.max_users or 0
        if not all(isinstance(count, Integral) for count in counts):
            raise ItemCFError("n, last, folds and max_users must be whole numbers.")
        if not isinstance(self.test_share, Real) or not isinstance(self.relevant or 0, Real):
            raise ItemCFError("test_share and relevant must be numbers.")
        rules = {
            "split must be random, time or last": self.split in ("random", "time", "last"),
            "test_share must lie between 0 and 1": 0 < self.test_share < 1,
            "last and max_users must be 1 or more": self.last >= 1 and (self.max_users is None or self.max_users >= 1),
            "folds must be from 2 to 100": self.folds is None or 2 <= self.folds <= 100,
            "n must be from 0 to 10,000": 0 <= self.n <= 10_000,
            "Give only one of test, folds and split": sum(
                (self.test is not None, bool(self.folds), self.split != "random")
            )
            < 2,
        }
        for rule, holds in rules.items():
            if not holds:
                raise ItemCFError(f"{rule}.")


@dataclass(frozen=True)
class Rows:
    """Ratings, one per entry. Users and items are numbered in the order of their ids, so ties fall the same way."""

    users: Array
    items: Array
    values: Array
    times: Array

    def take(self, which: Array) -> "Rows":
        return Rows(*(column[which] for column in vars(self).values()))

    def __len__(self) -> int:
        return len(self.users)


def read_rows(database: Database, shape: Shape, test: Any = None) -> tuple[Rows, Rows | None]:
    """The stored ratings, and the given test set if there is one."""
    with database.session() as session:
        (user_ids, item_ids, ratings), times = Reader(database, session, shape).everything_timed()
    values = ratings.values.clip(*shape.scale) if shape.scale else ratings.values
    rows = Rows(np.repeat(np.arange(len(user_ids), dtype=np.int32), ratings.lengths), ratings.items, values, times)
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
    return rows, Rows(users, items, values, np.zeros(len(users)))


def divide(rows: Rows, given: Rows | None, plan: Plan, seed: int) -> Iterator[tuple[Rows, Rows]]:
    """Training and test rows, once per fold."""
    random = np.random.default_rng(seed)
    if given is not None:
        parts: Any = [
            (rows.take(~np.isin(pair_keys(rows.users, rows.items), pair_keys(given.users, given.items))), given)
        ]
    else:
        parts = ((rows.take(~held), rows.take(held)) for held in _held_out(rows, plan, random))
    for train, test in parts:
        if not len(train) or not len(test):
            raise ItemCFError(
                f"That split leaves {len(train):,} ratings to train on and {len(test):,} to test. "
                "Load more ratings, or choose another split."
            )
        users = np.unique(test.users)
        if plan.max_users and len(users) > plan.max_users:
            test = test.take(np.isin(test.users, random.choice(users, plan.max_users, replace=False)))
        yield train, test


def pair_keys(users: Array, items: Array) -> Array:
    return np.asarray(users.astype(np.int64) << 32 | items)


def _numbered(ids: pa.Array, known: pa.Array) -> Array:
    """Ids that were never stored are numbered after the rest."""
    return binary.places(ids, pa.concat_arrays([known, ids]).unique())


def _held_out(rows: Rows, plan: Plan, random: np.random.Generator) -> list[Array]:
    lots = random.permutation(len(rows))
    if plan.folds:
        return [lots % plan.folds == fold for fold in range(plan.folds)]
    if plan.split == "random":
        return [lots < round(plan.test_share * len(rows))]
    if not len(rows) or rows.times.min() == rows.times.max():
        raise ItemCFError(f"split={plan.split!r} needs times, and these ratings have none that differ. Use 'random'.")
    if plan.split == "time":
        # Ratings made at one moment stay together, so that none is tested on its own time.
        return [rows.times > np.quantile(rows.times, 1 - plan.test_share, method="lower")]
    order = np.lexsort((lots, -rows.times, rows.users))
    held = np.empty(len(rows), np.bool_)
    held[order] = np.arange(len(rows)) - np.searchsorted(rows.users[order], rows.users[order]) < plan.last
    return [held]
