"""Buying again: how often each item is reordered, and how much that counts beside new items.

again = preference ** (1 / orders) * reorders * (the share of the user's orders that held the item)
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from itemcf_db.arrays import USUAL_REPEATS, Array, Blend, Ratings, Repeats
from itemcf_db.model.contest import Contest, Rehearsed, blocks_of
from itemcf_db.model.executor import Executor
from itemcf_db.model.rehearsal import Cases, Rehearsal
from itemcf_db.model.sums import as_matrix, item_counts, item_sums, per_user

SHRINKAGE = 5  # buyers
MOST_COUNTED = 30  # of one user's orders of one item, so that no one account makes a staple
WEIGHTS = (0.003, 0.03, 0.1, 0.3, 1, 3, 10)
HALF_LIVES = (12.0, 4.0, 50.0, 1000.0)  # orders
FEWEST_CASES = 20


class _Trial(NamedTuple):
    model: Rehearsed
    rates: Array
    blend: Blend
    choices: list[Repeats]


def reorders(purchases: Ratings) -> Array:
    """Each item's orders per buyer."""
    ones = as_matrix(purchases, np.ones(len(purchases.items), np.float32))
    orders = ones @ sparse.eye_array(purchases.item_count, dtype=np.float32, format="csr")  # adds repeats
    pairs = replace(purchases, starts=orders.indptr, items=orders.indices)
    counted = item_sums(pairs, orders.data.clip(max=MOST_COUNTED).astype(np.float64))
    return np.asarray((counted + SHRINKAGE) / (item_counts(pairs) + SHRINKAGE))


def as_of(ratings: Ratings, purchases: Ratings, cut: int) -> Ratings:
    """A pair has its latest time. Those that were taken by `cut` as well get the time and the count of then."""
    late = np.flatnonzero(ratings.times > cut)
    keys = ratings.pairs[late]
    order = np.argsort(keys)
    places = order[np.searchsorted(keys, purchases.pairs, sorter=order).clip(max=len(late) - 1)]
    is_of_late = keys[places] == purchases.pairs
    is_early = is_of_late & (purchases.times <= cut)
    early, every = (np.bincount(places[marked], minlength=len(late)) for marked in (is_early, is_of_late))
    repeated = late[early > 0]

    times, values = ratings.times.copy(), ratings.values.copy()
    times[repeated] = purchases.times.min(initial=cut)
    np.maximum.at(times, late[places[is_early]], purchases.times[is_early])
    values[repeated] *= early[early > 0] / every[early > 0]
    return replace(ratings, values=values, times=times)


def again(purchases: Ratings, likes: Ratings, half_life: float) -> sparse.csr_array:
    """Users x items, without the reorders. The values of `likes` are preferences. The twin of sql/lists/_again.sql."""
    users = purchases.users
    order = np.lexsort((purchases.times, users))
    moments = np.empty(len(order), np.int64)
    moments[order] = np.cumsum((np.diff(users, prepend=-1) != 0) | (np.diff(purchases.times[order], prepend=0) != 0))
    later = per_user(np.maximum, purchases, moments)[users] - moments
    orders, decay = per_user(np.maximum, purchases, later) + 1, 0.5 ** (1 / half_life)
    totals = 1 + (1 - decay**orders) / (1 - decay)
    cells = decay**later / totals[users], (users, purchases.items)
    shares = sparse.csr_array(cells, (len(orders), purchases.item_count))
    return shares * as_matrix(likes, likes.values ** (1 / orders[likes.users]))


def best_repeats(staged: Rehearsal, rates: Array, model: Rehearsed, blend: Blend, executor: Executor) -> Repeats:
    """`rates` holds each item's reorders."""
    cases, earlier = staged.reorders, staged.reorderers_purchases
    if len(earlier.lengths) < FEWEST_CASES:
        return USUAL_REPEATS
    # On the scale of the rest, which grows with next_weight.
    choices = [
        Repeats(again_weight=round(weight * (1 + blend.next_weight / 4), 4), again_half_life=half_life)
        for half_life, weight in product(HALF_LIVES, WEIGHTS)
    ]
    shared = executor.share(_Trial(model, rates, blend, choices))
    calls = ((cases.take(block), earlier.of_users(block)[0], shared) for block in blocks_of(cases))
    return choices[int(np.hstack(list(executor.map(_ndcgs, calls))).mean(axis=1).argmax())]


def _ndcgs(cases: Cases, earlier: Ratings, trial: _Trial) -> Array:
    """Choices x cases."""
    own = [(again(earlier, cases.histories, half_life) * trial.rates).tocsr() for half_life in HALF_LIVES]
    contest = Contest.of(cases, trial.model, own)
    parts = dict(zip(HALF_LIVES, contest.own, strict=True))
    return np.array([contest.ndcg(trial.blend, one.again_weight * parts[one.again_half_life]) for one in trial.choices])
