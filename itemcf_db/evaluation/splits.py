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
from itemcf_db.store.events.reading import GUEST, NO_BASKET, basket_keys

TEST_SHARE = 0.2
MOST_INTERLEAVED = 0.1  # of the test rows, for a test that still asks about the future


@dataclass(frozen=True, kw_only=True)
class Plan:
    test: Any = None
    split: str = "auto"
    cutoff: datetime | None = None
    test_share: float | None = None
    last: int | None = None
    folds: int | None = None
    n: int = 10
    relevant: float | None = None
    max_users: int | None = 10_000
    repeats: str = "never"

    def __post_init__(self) -> None:
        counts = self.last or 0, self.n, self.folds or 0, self.max_users or 0
        if not all(isinstance(count, Integral) for count in counts):
            raise ItemCFError("n, last, folds and max_users must be whole numbers.")
        if not isinstance(self.share, Real) or not isinstance(self.relevant or 0, Real):
            raise ItemCFError("test_share and relevant must be numbers.")
        by_time = self.split == "time" or self.cutoff is not None
        by_last = self.split == "last" or self.last is not None
        at_random = bool(self.folds) or (self.split == "random" and self.test is None)
        ways = [self.test is not None, at_random, by_time, by_last]
        has_no_share = self.test is not None or self.folds or self.cutoff or by_last
        limits = [limit for limit in (self.last, self.max_users) if limit is not None]
        rules = {
            "split must be auto, random, time or last": self.split in ("auto", "random", "time", "last"),
            "repeats must be never, allow or only": self.repeats in ("never", "allow", "only"),
            "test_share must lie between 0 and 1": 0 < self.share < 1,
            "last and max_users must be 1 or more": all(limit >= 1 for limit in limits),
            "folds must be from 2 to 100": self.folds is None or 2 <= self.folds <= 100,
            "n must be from 0 to 10,000": 0 <= self.n <= 10_000,
            "A cutoff splits by time, so leave split out": self.cutoff is None or self.split in ("auto", "time"),
            "Give only one of test, folds, last, and split or cutoff": ways.count(True) < 2,
            "test_share is for the random and time splits alone": self.test_share is None or not has_no_share,
        }
        for rule, holds in rules.items():
            if not holds:
                raise ItemCFError(f"{rule}.")

    @property
    def share(self) -> float:
        return TEST_SHARE if self.test_share is None else self.test_share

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
        if self.last is not None:
            return replace(self, split="last")
        if self.folds or not len(rows):
            return replace(self, split="random")
        by_time = self.cutoff is not None or _latest_share(rows, self.share).mean() >= self.share / 2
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
        splits = [_against_given(rows, given, plan)]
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


def _against_given(rows: Rows, given: Rows, plan: Plan) -> Split:
    """Training keeps what a tested pair had before its first test row, where times show that."""
    pairs, pair_of = np.unique(given.pairs, return_inverse=True)
    first_times = np.full(len(pairs), np.iinfo(np.int64).max)
    np.minimum.at(first_times, pair_of, given.times)
    of_tested_pairs = np.isin(rows.pairs, pairs)
    stored = rows.take(of_tested_pairs)
    times, tested_from = stored.times, first_times[np.searchsorted(pairs, stored.pairs)]
    if rows.details and plan.repeats != "never" and (np.minimum(times, tested_from) == NO_TIME).any():
        raise ItemCFError(
            f"With repeats={plan.repeats!r}, the stored events and the test rows need times, to tell an earlier "
            "purchase from the one that is tested. Give them times, or hold out a split of the stored events."
        )
    is_tested = np.zeros(len(rows), np.bool_)
    is_tested[of_tested_pairs] = (times == NO_TIME) | (times >= tested_from)
    train, timed = rows.take(~is_tested), given.take(given.times != NO_TIME)
    interleaved = _count_interleaved(timed if len(timed) else rows.take(is_tested), train)
    return Split(train, given, looks_ahead=interleaved <= MOST_INTERLEAVED * len(given))


def _count_interleaved(test: Rows, train: Rows) -> int:
    """The test rows that come before their user's latest training row."""
    of_users = train.users != GUEST
    latest = np.full(max(train.users.max(initial=0), test.users.max(initial=0)) + 1, NO_TIME)
    np.maximum.at(latest, train.users[of_users], train.times[of_users])
    return int(np.count_nonzero(test.times < latest[test.users]))


def _held_out(rows: Rows, plan: Plan, random: np.random.Generator) -> list[Array]:
    if plan.split == "random":
        # A pair's events stay together, or the view of an item would give its purchase away.
        pairs, pair_of = np.unique(rows.pairs, return_inverse=True) if rows.details else (rows.items, slice(None))
        lots = random.permutation(len(pairs))[pair_of]
        if plan.folds:
            return [lots % plan.folds == fold for fold in range(plan.folds)]
        return [lots < round(plan.share * len(pairs))]
    if not len(rows) or rows.times.min() == rows.times.max():
        raise ItemCFError(f"split={plan.split!r} needs times, and these ratings have none that differ. Use 'random'.")
    if plan.cutoff is not None:
        return [rows.times >= to_time(arguments.moment(plan.cutoff, "cutoff"))]
    if plan.split == "time":
        return [_latest_share(rows, plan.share)]
    order = np.lexsort((random.permutation(len(rows)), ~rows.times, rows.users))  # ~ reverses, and cannot overflow
    held = np.empty(len(rows), np.bool_)
    held[order] = np.arange(len(rows)) - np.searchsorted(rows.users[order], rows.users[order]) < (plan.last or 1)
    if rows.details:  # or the rest of an order would give its last line away
        orders = basket_keys(rows.details.baskets, rows.users)
        held |= np.isin(orders, orders[held]) & (rows.details.baskets != NO_BASKET)
    return [held]


def _latest_share(rows: Rows, share: float) -> Array:
    """Ratings made at one moment stay together, so that none is tested on its own time."""
    return np.asarray(rows.times > np.quantile(rows.times, 1 - share, method="lower"))
