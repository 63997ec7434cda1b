"""The values that pass between the store and the model. A user or an item is its place in the sorted ids."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The kinds of list that each item has, by the names of their tables.
SIMILARITIES = "similarity_lists"
WEIGHTS = "weight_lists"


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

    def where(self, kept: Array) -> Self:
        """Only the ratings that `kept` marks. Every user keeps their place."""
        starts = np.searchsorted(np.flatnonzero(kept), self.starts)
        return replace(self, starts=starts, items=self.items[kept], values=self.values[kept])


@dataclass(frozen=True)
class Pairs:
    """Item pairs with named values, such as similarities and supports. The first value ranks them."""

    items: Array
    neighbors: Array
    values: dict[str, Array]

    def __len__(self) -> int:
        return len(self.items)

    @property
    def scores(self) -> Array:
        return next(iter(self.values.values()))

    def take(self, which: Array) -> "Pairs":
        return Pairs(self.items[which], self.neighbors[which], {k: v[which] for k, v in self.values.items()})

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(
            np.concatenate([self.items, other.items]),
            np.concatenate([self.neighbors, other.neighbors]),
            {name: np.concatenate([column, other.values[name]]) for name, column in self.values.items()},
        )


@dataclass(frozen=True, kw_only=True)
class Scale:
    """What the values mean."""

    feedback: str
    global_mean: float
    low: float
    high: float
    preference_low: float
    preference_high: float


@dataclass(frozen=True, kw_only=True)
class Overall:
    """What a full build learns of the data as a whole, and a refresh holds."""

    scale: Scale
    longest_history: int
    drift: int = 0
    """Ratings changed since that build."""

    def as_columns(self) -> dict[str, Any]:
        """Its part of the table `model`."""
        return vars(self.scale) | {"longest_history": self.longest_history, "drift": self.drift}

    @classmethod
    def from_columns(cls, row: Any) -> Self:
        scale = Scale(**{column.name: getattr(row, column.name) for column in fields(Scale)})
        return cls(scale=scale, longest_history=row.longest_history, drift=row.drift)


@dataclass(frozen=True, kw_only=True)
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
        return cls(**{column.name: np.zeros(count, types.get(column.name, np.float64)) for column in fields(cls)})

    def updated(self, which: Array, **columns: Array | float) -> Self:
        """A copy in which the items that `which` marks take their values from `columns`."""
        old = vars(self)
        new = {name: np.where(which, column, old[name]).astype(old[name].dtype) for name, column in columns.items()}
        return replace(self, **new)

    def differs_from(self, other: "ItemStats") -> Array:
        return np.asarray(np.any([column != vars(other)[name] for name, column in vars(self).items()], axis=0))


@dataclass(frozen=True, kw_only=True)
class UserStats:
    """The columns of `user_stats`."""

    ratings: Array
    mean: Array
    bias: Array
    lowest: Array
    highest: Array
    off_scale: Array


@dataclass(frozen=True, kw_only=True)
class Model:
    """Each kind of list is sorted by item, best first."""

    overall: Overall
    items: ItemStats
    users: UserStats
    lists: dict[str, Pairs]


@dataclass(frozen=True, kw_only=True)
class Patch(Model):
    """A model with only the users and the lists that have changed."""

    altered: Array
    """Marks the items whose stats have changed."""
    owners: dict[str, Array]
    """For each kind of list, the items whose list is replaced, perhaps by none."""


def offsets(lengths: Array) -> Array:
    """Where each run starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(starts: Array, lengths: Array) -> Array:
    """range(start, start + length) for each start, end to end."""
    return np.asarray(np.repeat(starts - offsets(lengths)[:-1], lengths) + np.arange(lengths.sum()))
