"""The parts of a list's score for many users at once. The twin of sql/lists/, for judging blends in a build."""

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, Pairs, Ratings, offsets, spans
from itemcf_db.model.succession import mean_decay

# As in _history_limits.sql, _recent.sql and _each_source.sql
MOST_LIKED = 400
RECENT_PLACES, RECENT_DECAY = 8, 0.6
MOST_SHARERS = 100


def taste(likes: Ratings, weights: Pairs, budget: int) -> tuple[sparse.csr_array, Array]:
    """Users x items, and how many liked items made each user's row. The values of `likes` are preferences."""
    best = _best_liked(likes)
    return _add_up(best, best.values, weights, budget), best.lengths


def next_steps(likes: Ratings, successors: Pairs, budget: int) -> sparse.csr_array:
    users = likes.users
    order = np.lexsort((likes.times, users))
    moments = np.cumsum((np.diff(users, prepend=-1) != 0) | (np.diff(likes.times[order], prepend=0) != 0))
    tied, later = np.empty((2, len(order)), np.int64)
    tied[order] = np.bincount(moments)[moments]
    later[order] = likes.starts[users + 1] - np.searchsorted(moments, moments, side="right")

    is_recent = (later < RECENT_PLACES) & (tied <= MOST_LIKED)
    recent = likes.where(is_recent)
    shares = (RECENT_DECAY**later * mean_decay(RECENT_DECAY, tied))[is_recent]
    strengths = recent.values * shares / np.bincount(recent.users, shares)[recent.users]
    return _add_up(recent, strengths, successors, budget)


def _best_liked(likes: Ratings) -> Ratings:
    long, places = likes.of_users(np.flatnonzero(likes.lengths > MOST_LIKED))
    order = np.lexsort((long.times, long.values, long.users))
    better = np.zeros(len(likes.items), np.int64)
    better[places[order]] = long.starts[long.users + 1] - 1 - np.arange(len(order))
    return likes.where(better < MOST_LIKED)


def _add_up(sources: Ratings, strengths: Array, lists: Pairs, budget: int) -> sparse.csr_array:
    """A row has an entry for each term, so an item may stand in it several times."""
    list_starts = np.searchsorted(lists.items, np.arange(sources.item_count + 1, dtype=lists.items.dtype))
    allowed = (budget // sources.lengths.clip(1, MOST_SHARERS)).clip(1)
    counts = np.minimum(np.diff(list_starts)[sources.items], allowed[sources.users])
    terms = spans(list_starts[sources.items], counts)
    values = np.repeat(strengths.astype(np.float32), counts) * lists.scores[terms]
    starts = offsets(counts)[sources.starts]
    return sparse.csr_array((values, lists.neighbors[terms], starts), (len(sources.lengths), sources.item_count))
