"""What is popular now: each item's likes, each weighed by the clock."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, Clock, ItemStats, Pace, Ratings, Standouts
from itemcf_db.model.clock import Ticks, divide_time, make_clock
from itemcf_db.model.crawlers import ALWAYS_ORDINARY
from itemcf_db.model.kernels.ticks import tick_of

HALF_LIFE_SHARES = 0.5 ** np.arange(9)  # of all events
USUAL_SHARE = 1 / 16
SHORTEST_HALF_LIFE = 10  # events
LONGEST_FOR_FEW = 2000
PREDICTED_SHARE = 0.03
FEWEST_PREDICTED = 100
STANDOUTS = 60  # of each kind


@dataclass(frozen=True)
class Activity:
    """How much each item was liked in each tick."""

    ticks: Ticks
    likes: sparse.coo_array

    @classmethod
    def of(cls, ratings: Ratings, liking: Array, ticks: Ticks | None = None) -> Self:
        ticks = ticks or divide_time(ratings.times)
        cells = ratings.items, tick_of(ticks.ends, ratings.times)
        return cls(ticks, sparse.coo_array((liking, cells), (ratings.item_count, len(ticks.ends))))

    def per_item(self, weights: Array) -> Array:
        """Each item's likes, with a weight for each of the first few ticks."""
        padded = np.pad(weights, (0, len(self.ticks.ends) - len(weights)))
        return np.asarray(self.likes @ padded).reshape(-1)


def timeless_clock(ratings: Ratings) -> Clock:
    """For ratings with no times, or equal ones. It starts to run when later ones arrive."""
    ticks = divide_time(ratings.times[:1])
    return _usual_clock(Ticks(ticks.ends, np.array([max(len(ratings.items), 1)])))


def fit_clock(activity: Activity) -> Clock:
    """Its half-life is the one that best predicts the latest events from the rest."""
    ticks = activity.ticks
    total = ticks.counts.sum()
    # One account's burst must neither age the rest away, nor be all that is predicted.
    shortest = max(min(ALWAYS_ORDINARY, USUAL_SHARE * total), SHORTEST_HALF_LIFE)
    # However steady the past was, an item that takes off must show.
    longest = max(USUAL_SHARE * total, LONGEST_FOR_FEW)
    half_lives = np.unique((HALF_LIFE_SHARES * total).clip(shortest, longest))[::-1]
    cut = ticks.cut_before(max(PREDICTED_SHARE, 3 * shortest / total))
    if shortest < ALWAYS_ORDINARY or cut is None or ticks.counts[cut + 1 :].sum() < FEWEST_PREDICTED:
        return _fit_on_few(activity, half_lives[::-1])

    latest = activity.per_item(1.0 * (np.arange(len(ticks.ends)) > cut))

    def squared_error(half_life: float) -> float:
        """Of each item's share of the likes, so the most liked decide, as they do in a list."""
        trend = activity.per_item(make_clock(ticks.up_to(cut), half_life).weights)
        return round(float(np.sum((_shares(trend) - _shares(latest)) ** 2)), 12)

    return make_clock(ticks, float(min(half_lives, key=squared_error)))


def measure_pace(trend: Array, popularity: Array, clock: Clock) -> Pace:
    total = float(trend.sum()) or 1.0
    return Pace(trend_total=total, trend_per_like=total / (float(popularity.sum()) or 1.0), trend_of_new_like=clock.now)


def lift(trend: Array, popularity: Array, pace: Pace) -> Array:
    """How much more than its usual share an item gets now. As in sql/lists/_lift.sql."""
    return (trend + pace.trend_of_new_like) / (popularity * pace.trend_per_like + pace.trend_of_new_like)


def find_standouts(items: ItemStats, pace: Pace) -> Standouts:
    lifts = lift(items.trend, items.popularity, pace)
    lift_bound, trend_bound = _bound(lifts), _bound(items.trend)
    standing_out = np.flatnonzero((lifts > lift_bound) | (items.trend > trend_bound))
    return Standouts(items=standing_out, lift_bound=lift_bound, trend_bound=trend_bound)


def _bound(values: Array) -> float:
    """What all but the largest few stay under, with room for rounding."""
    place = max(len(values) - 1 - STANDOUTS, 0)
    return float(np.partition(values, place)[place]) * (1 + 1e-9) if len(values) else 1.0


def _fit_on_few(activity: Activity, half_lives: Array) -> Clock:
    """The latest events are too few to judge by, so every event is predicted, from those no later than itself."""
    ticks, likes = activity.ticks, activity.likes.tocsc()

    def squared_error(half_life: float) -> float:
        trend, error = np.zeros(likes.shape[0]), 0.0
        for tick, weight in enumerate(make_clock(ticks, half_life).weights):
            span = slice(likes.indptr[tick], likes.indptr[tick + 1])
            items, counts = likes.indices[span], likes.data[span]
            trend[items] += weight * counts
            own = weight * counts.clip(max=1)  # an event does not predict itself
            others = np.maximum(trend.sum() - own, weight)
            sum_of_squares = (trend @ trend - 2 * own * trend[items] + own**2) / others**2
            error += float(counts @ (sum_of_squares - 2 * (trend[items] - own) / others))
        return round(error, 9)

    return make_clock(ticks, float(min(half_lives, key=squared_error)))


def _usual_clock(ticks: Ticks) -> Clock:
    return make_clock(ticks, float(max(USUAL_SHARE * ticks.counts.sum(), SHORTEST_HALF_LIFE)))


def _shares(values: Array) -> Array:
    return np.asarray(values / (values.sum() or 1))
