"""Divides ratings or events into training and test rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from datetime import datetime
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from itemcf_db import arguments
from itemcf_db.arrays import NO_TIME, Array, to_time
from itemcf_db.errors import ItemCFError
from itemcf_db.evaluation.rows import Rows
from itemcf_db.store.events.reading import GUEST

MOST_INTERLEAVED = 0.1  # of the test rows, for a test that still asks about the future


@dataclass(frozen=True, kw_only=True)
class Plan:
    test: Any = None
    split: str = "auto"
    cutoff: datetime | None = None
    test_share: float = 0.2
    last: int = 1
    folds: int | None = None
    n: int = 10
    relevant: float | None = None
    max_users: int | None = 10_000
    repeats: str = "never"

    def __post_init__(self) -> None:
        counts = self.last, self.n, self.folds or 0, self.max_users or 0
        if not all(isinstance(count, Integral) for count in counts):
            raise ItemCFError("n, last, folds and max_users must be whole numbers.")
        if not isinstance(self.test_share, Real) or not isinstance(self.relevant or 0, Real):
            raise ItemCFError("test_share and relevant must be numbers.")
        ways = [self.test is not None, bool(self.folds), self.split in ("time", "last") or self.cutoff is not None]
        rules = {
            "split must be auto, random, time or last": self.split in ("auto", "random", "time", "last"),
            "repeats must be never, allow or only": self.repeats in ("never", "allow", "only"),
            "test_share must lie between 0 and 1": 0 < self.test_share < 1,
            "last and max_users must be 1 or more": self.last >= 1 and (self.max_users is None or self.max_users >= 1),
            "folds must be from 2 to 100": self.folds is None or 2 <= self.folds <= 100,
            "n must be from 0 to 10,000": 0 <= self.n <= 10_000,
            "Give only one of test, folds, and split or cutoff": ways.count(True) < 2,
            "A cutoff splits by time, so leave split out": self.cutoff is None or self.split in ("auto", "time"),
        }
        for rule, holds in rules.items():
            if not holds:
                raise ItemCFError(f"{rule}.")

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Plan":
        known = [option.name for option in fields(cls)]
        if unknown := sorted(options.keys() - known):
            raise ItemCFError(f"There is no option {unknown[0]!r}. The options are: {', '.join(known)}.")
        return cls(**options)

    def for_rows(self, rows: Rows) -> "Plan":
        """`auto` becomes `time` where the times can hold out about the share that is wanted, and else `random`."""
        if self.split != "auto" or self.test is not None:
            return self
        if self.folds or not len(rows):
            return replace(self, split="random")
        by_time = self.cutoff is not None or _latest_share(rows, self.test_share).mean() >= self.test_share / 2
        return replace(self, split="time" if by_time else "random")


class Split(NamedTuple):
    train: Rows
    test: Rows
    looks_ahead: bool
    """Whether the test rows come after their users' training rows. If not, asking what comes next makes no sense."""


def divide(rows: Rows, given: Rows | None, plan: Plan, seed: int) -> Iterator[Split]:
    """Once per fold."""
    random, plan = np.random.default_rng(seed), plan.for_rows(rows)
    splits: Iterable[Split]
    if given is None:
        splits = (
            Split(rows.take(~held), rows.take(held & (rows.users != GUEST)), plan.split != "random")
            for held in _held_out(rows, plan, random)
        )
    else:
        splits = [_against_given(rows, given)]
    for train, test, looks_ahead in splits:
        if not len(train) or not len(test):
            raise ItemCFError(
                f"That split leaves {len(train):,} ratings to train on and {len(test):,} to test. "
                "Load more ratings, or choose another split or cutoff."
            )
        users = np.unique(test.users)
        if plan.max_users and len(users) > plan.max_users:
            sampled = np.isin(test.users, random.choice(users, plan.max_users, replace=False))
            yield Split(train, test.take(sampled), looks_ahead)
        else:
            yield Split(train, test, looks_ahead)


def _against_given(rows: Rows, given: Rows) -> Split:
    is_tested = np.isin(rows.pairs, given.pairs)
    train, stored = rows.take(~is_tested), rows.take(is_tested)
    latest = np.full(rows.users.max(initial=0) + 1, NO_TIME)
    np.maximum.at(latest, train.users, train.times)
    interleaved = np.count_nonzero(stored.times < latest[stored.users])
    return Split(train, given, looks_ahead=bool(interleaved <= MOST_INTERLEAVED * len(given)))


def _held_out(rows: Rows, plan: Plan, random: np.random.Generator) -> list[Array]:
    if plan.split == "random":
        # A pair's events stay together, or the view of an item would give its purchase away.
        pairs, pair_of = np.unique(rows.pairs, return_inverse=True) if rows.details else (rows.items, slice(None))
        lots = random.permutation(len(pairs))[pair_of]
        if plan.folds:
            return [lots % plan.folds == fold for fold in range(plan.folds)]
        return [lots < round(plan.test_share * len(pairs))]
    if not len(rows) or rows.times.min() == rows.times.max():
        raise ItemCFError(f"split={plan.split!r} needs times, and these ratings have none that differ. Use 'random'.")
    if plan.cutoff is not None:
        return [rows.times >= to_time(arguments.moment(plan.cutoff, "cutoff"))]
    if plan.split == "time":
        return [_latest_share(rows, plan.test_share)]
    order = np.lexsort((random.permutation(len(rows)), ~rows.times, rows.users))  # ~ reverses, and cannot overflow
    held = np.empty(len(rows), np.bool_)
    held[order] = np.arange(len(rows)) - np.searchsorted(rows.users[order], rows.users[order]) < plan.last
    return [held]


def _latest_share(rows: Rows, share: float) -> Array:
    """Ratings made at one moment stay together, so that none is tested on its own time."""
    return np.asarray(rows.times > np.quantile(rows.times, 1 - share, method="lower"))
