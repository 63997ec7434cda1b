"""The values that pass between the store and the model. A user or an item is its place in the sorted ids."""

from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The kinds of list that each item has, by the names of their tables.
SIMILARITIES = "similarity_lists"
WEIGHTS = "weight_lists"
SUCCESSORS = "next_lists"
COMPANIONS = "basket_lists"
CONTENT = "content_lists"
REVERSED = "reverse_lists"

# Times are microseconds, as PostgreSQL counts them. This is its -infinity, so it is earlier than any other.
NO_TIME = -(2**63)
TIME_ZERO = datetime(2000, 1, 1, tzinfo=UTC)
POSTGRES_EPOCH = int(TIME_ZERO.timestamp()) * 10**6  # in microseconds since 1970


@dataclass(frozen=True)
class Ratings:
    """User u's ratings are items[starts[u]:starts[u + 1]], and likewise values and times."""

    starts: Array
    items: Array
    values: Array
    times: Array
    item_count: int

    @classmethod
    def from_triples(
        cls, users: Array, items: Array, values: Array, item_count: int, times: Array | None = None
    ) -> Self:
        order = np.argsort(users, kind="stable")
        times = no_times(len(order)) if times is None else times[order]
        return cls(offsets(np.bincount(users)), items[order].astype(np.int32), values[order], times, item_count)

    @classmethod
    def none(cls, users: int, item_count: int) -> Self:
        return cls(np.zeros(users + 1, np.int64), np.empty(0, np.int32), np.empty(0), no_times(0), item_count)

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts)

    @property
    def users(self) -> Array:
        """The user of each rating."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths)

    @property
    def pairs(self) -> Array:
        """One number for each rating's user and item."""
        return np.asarray(self.users * self.item_count + self.items)

    @property
    def is_timeless(self) -> bool:
        """Whether there are no times, or only equal ones."""
        return not len(self.times) or bool(self.times.min() == self.times.max())

    def without_times(self) -> Self:
        return replace(self, times=no_times(len(self.items)))

    def where(self, kept: Array) -> Self:
        """Only the ratings that `kept` marks. Every user keeps their place."""
        places = np.flatnonzero(kept)
        return self._at(places, np.searchsorted(places, self.starts))

    def of_users(self, users: Array) -> tuple[Self, Array]:
        """Only these users, numbered afresh; and where their ratings were."""
        places = spans(self.starts[users], self.lengths[users])
        return self._at(places, offsets(self.lengths[users])), places

    def _at(self, places: Array, starts: Array) -> Self:
        return replace(
            self, starts=starts, items=self.items[places], values=self.values[places], times=self.times[places]
        )


@dataclass(frozen=True, kw_only=True)
class Orders:
    """What the events say beyond the ratings. The values mean nothing."""

    purchases: Ratings
    """Every time that each user took an item. Users are numbered as in the ratings."""
    baskets: Ratings
    """A row for each basket, of a user's or a guest's."""
    has_purchases: bool
    """If not, a view is all that taking an item comes to."""

    @classmethod
    def none(cls, ratings: Ratings) -> Self:
        users, items = len(ratings.lengths), ratings.item_count
        return cls(purchases=Ratings.none(users, items), baskets=Ratings.none(0, items), has_purchases=True)


@dataclass(frozen=True, kw_only=True)
class Catalogue:
    """The items that have a title or tags. Those that nobody has rated are numbered after all the others."""

    items: Array
    titles: Any
    """An Arrow array of text."""
    tags: Any
    """An Arrow array of lists of text."""
    is_available: Array
    item_count: int

    @property
    def unavailable(self) -> Array:
        return np.asarray(self.items[~self.is_available])


@dataclass(frozen=True)
class Pairs:
    """Item pairs with named values, such as similarities and supports. The first value ranks them."""

    items: Array
    neighbors: Array
    values: dict[str, Array]

    @classmethod
    def none(cls, **types: type) -> Self:
        values: dict[str, Array] = {name: np.empty(0, kind) for name, kind in types.items()}
        return cls(np.empty(0, np.int32), np.empty(0, np.int32), values)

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
    typical_count: float | None = None
    """For implicit feedback."""
    unrated: float | None = None
    """The value that means seen but not rated."""


@dataclass(frozen=True, kw_only=True)
class Blend:
    """How the parts of a list's score are put together. See model/blend.py."""

    history_power: float
    next_weight: float
    lift_weight: float
    trend_weight: float
    content_weight: float = 0.3


PLAIN = Blend(history_power=0, next_weight=0, lift_weight=0, trend_weight=0)
"""Ignores time."""


@dataclass(frozen=True, kw_only=True)
class Repeats:
    """How a user's own items are scored. See model/repeats.py."""

    again_weight: float
    again_half_life: float


USUAL_REPEATS = Repeats(again_weight=1, again_half_life=12)


@dataclass(frozen=True, kw_only=True)
class Clock:
    """The columns of `clock`. An event weighs as the first tick that does not end before it. See model/clock.py."""

    ends: Array
    weights: Array
    half_life: float
    """In events."""
    now: float
    """The weight of the next event to come."""


@dataclass(frozen=True, kw_only=True)
class Pace:
    """The trends of all items together, which give one item's its meaning."""

    trend_total: float
    trend_per_like: float
    trend_of_new_like: float


@dataclass(frozen=True, kw_only=True)
class Standouts:
    """The items of highest lift or trend. No other item passes the bounds."""

    items: Array
    lift_bound: float
    trend_bound: float


@dataclass(frozen=True, kw_only=True)
class Overall:
    """What a full build learns of the data as a whole. A refresh holds it, and only moves the clock on."""

    scale: Scale
    longest_history: int
    clock: Clock
    blend: Blend = PLAIN
    repeats: Repeats = USUAL_REPEATS
    has_purchases: bool = True
    drift: int = 0
    """Ratings changed since that build."""

    def as_columns(self) -> dict[str, Any]:
        """Its part of the table `model`."""
        own = {"longest_history": self.longest_history, "has_purchases": self.has_purchases, "drift": self.drift}
        return vars(self.scale) | vars(self.blend) | vars(self.repeats) | own

    @classmethod
    def from_columns(cls, row: Any, clock: Clock) -> Self:
        def part(kind: Any) -> Any:
            return kind(**{column.name: getattr(row, column.name) for column in fields(kind)})

        own = {"longest_history": row.longest_history, "has_purchases": row.has_purchases, "drift": row.drift}
        return cls(scale=part(Scale), clock=clock, blend=part(Blend), repeats=part(Repeats), **own)


@dataclass(frozen=True, kw_only=True)
class ItemStats:
    """The columns of `item_stats`, and each item's cluster."""

    ratings: Array
    popularity: Array
    trend: Array
    bias: Array
    center: Array
    norm: Array
    residual: Array
    similarity_floor: Array
    weight_floor: Array
    next_floor: Array
    reorders: Array
    baskets: Array
    basket_floor: Array
    provisional: Array
    deferred: Array
    cluster_id: Array

    @classmethod
    def blank(cls, count: int) -> Self:
        types = dict.fromkeys(("ratings", "baskets", "deferred", "cluster_id"), np.int32) | {"provisional": np.bool_}
        return cls(**{column.name: np.zeros(count, types.get(column.name, np.float64)) for column in fields(cls)})

    @property
    def is_present(self) -> Array:
        """Marks the items that somebody has rated, or had in a basket."""
        return np.asarray((self.ratings > 0) | (self.baskets > 0))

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
    pace: Pace
    standouts: Standouts
    items: ItemStats
    users: UserStats
    lists: dict[str, Pairs]
    cluster_names: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Patch(Model):
    """A model with only the users and the lists that have changed."""

    altered: Array
    """Marks the items whose stats have changed."""
    owners: dict[str, Array]
    """For each kind of list, the items whose list is replaced, perhaps by none."""


def to_time(moment: datetime) -> int:
    return (moment - TIME_ZERO) // timedelta(microseconds=1)


def from_time(time: int) -> datetime:
    return TIME_ZERO + timedelta(microseconds=time)


def no_times(count: int) -> Array:
    """It takes no memory."""
    return np.broadcast_to(np.int64(NO_TIME), count)


def offsets(lengths: Array) -> Array:
    """Where each run starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(starts: Array, lengths: Array) -> Array:
    """range(start, start + length) for each start, end to end."""
    return np.asarray(np.repeat(starts - offsets(lengths)[:-1], lengths) + np.arange(lengths.sum()))


def stirred(bits: Array) -> Array:
    """A hash of 64-bit numbers: the last step of SplitMix64 (Steele et al. 2014)."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(bits ^ (bits >> np.uint64(31)))
