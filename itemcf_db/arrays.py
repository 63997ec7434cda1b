"""The arrays that pass between the store and the model. A user or item is its place in the sorted ids."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Ratings:
    """User u's ratings are items[starts[u]:starts[u + 1]], and likewise values."""

    starts: Array
    items: Array
    values: Array
    item_count: int

    @classmethod
    def from_triples(cls, users: Array, items: Array, values: Array, item_count: int) -> Self:
        order = np.argsort(users, kind="stable")
        return cls(offsets(np.bincount(users)), items[order].astype(np.int32), values[order], item_count)

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts)


@dataclass(frozen=True)
class Pairs:
    """Item pairs with named values, such as similarities and supports."""

    items: Array
    neighbors: Array
    values: dict[str, Array]

    def take(self, which: Array) -> "Pairs":
        return Pairs(self.items[which], self.neighbors[which], {k: v[which] for k, v in self.values.items()})

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(
            np.concatenate([self.items, other.items]),
            np.concatenate([self.neighbors, other.neighbors]),
            {name: np.concatenate([column, other.values[name]]) for name, column in self.values.items()},
        )


@dataclass(frozen=True)
class Scale:
    """What the model knows of the ratings as a whole."""

    feedback: str
    global_mean: float
    low: float
    high: float
    preference_low: float
    preference_high: float


@dataclass
class ItemStats:
    """The columns of `item_stats`, and each item's cluster."""

    ratings: Array
    popularity: Array
    bias: Array
    center: Array
    norm: Array
    residual: Array
    similarity_floor: Array
    weight_floor: Array
    provisional: Array
    deferred: Array
    cluster_id: Array

    @classmethod
    def blank(cls, count: int) -> Self:
        types = {"ratings": np.int32, "deferred": np.int32, "cluster_id": np.int32, "provisional": np.bool_}
        return cls(*(np.zeros(count, types.get(column.name, np.float64)) for column in fields(cls)))


@dataclass(frozen=True)
class UserStats:
    ratings: Array
    mean: Array
    bias: Array


def offsets(lengths: Array) -> Array:
    """Where each run starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts
