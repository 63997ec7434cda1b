"""Metrics, kept as a sum and a count per user so that users can be resampled and grouped."""

from dataclasses import dataclass

import numpy as np

from itemcf_db.arrays import Array
from itemcf_db.evaluation.rows import Rows, pair_keys

RATING_METRICS = ("rmse", "mae")
LIST_METRICS = ("ndcg", "precision", "recall", "hit_rate")
RESAMPLES = 400
FEWEST_JUDGES = 10  # users; resamples of fewer say nothing of chance


@dataclass(frozen=True)
class Tally:
    sums: Array
    counts: Array
    root: bool = False

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(np.concatenate([self.sums, other.sums]), np.concatenate([self.counts, other.counts]), self.root)

    @property
    def allows_a_verdict(self) -> bool:
        return bool(np.count_nonzero(self.counts) >= FEWEST_JUDGES)

    def value(self, weights: Array | None = None) -> float:
        """Zero, not NaN, where there is nothing to average."""
        weights = np.ones(len(self.sums)) if weights is None else weights
        mean = float(self.sums @ weights / max(self.counts @ weights, 1))
        return mean**0.5 if self.root else mean

    def resampled(self, users: Array) -> Array:
        """The value on resamples of the users. They are the same for every tally, so differences are paired."""
        distinct, places = np.unique(users, return_inverse=True)
        random = np.random.default_rng(0)
        draws = (random.integers(len(distinct), size=len(distinct)) for _ in range(RESAMPLES))
        return np.array([self.value(np.bincount(draw, minlength=len(distinct))[places]) for draw in draws])


def losses(metric: str, label: str, ours: float | None, baselines: dict[str, float]) -> list[str]:
    """A sentence for each baseline that is better by more than a thousandth."""
    sign = -1 if metric in RATING_METRICS else 1
    return [
        f"The model loses to the baseline {who} on {label}: {ours:.4f} against {theirs:.4f}."
        for who, theirs in baselines.items()
        if ours is not None and sign * (theirs - ours) > 0.001 * theirs
    ]


def per_user(users: Array, test: Rows, values: Array, root: bool = False) -> Tally:
    places = np.searchsorted(users, test.users)
    return Tally(np.bincount(places, values, len(users)), np.bincount(places, minlength=len(users)), root)


def rating_tallies(users: Array, test: Rows, errors: Array) -> dict[str, Tally]:
    return {"rmse": per_user(users, test, errors**2, root=True), "mae": per_user(users, test, np.abs(errors))}


def list_tallies(users: Array, relevant: Rows, lists: Array, n: int) -> dict[str, Tally]:
    """`lists` has a row of user, rank and item per entry. Gains are binary, and the ideal list is cut at n."""
    listed_users, ranks, items = lists.T
    is_hit = np.isin(pair_keys(listed_users, items), relevant.pairs)
    places, discounts = np.searchsorted(users, listed_users[is_hit]), 1 / np.log2(np.arange(n) + 2)
    wanted = np.bincount(np.searchsorted(users, relevant.users), minlength=len(users))
    hits = np.bincount(places, minlength=len(users))
    gains = np.bincount(places, discounts[ranks[is_hit] - 1], len(users))
    ideal = np.cumsum(discounts)[wanted.clip(1, n) - 1]
    scores = gains / ideal, hits / n, hits / wanted.clip(1), hits.clip(0, 1)
    return {name: Tally(score, wanted.clip(0, 1)) for name, score in zip(LIST_METRICS, scores, strict=True)}
