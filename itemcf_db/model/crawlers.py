"""Keeps an account that rates everything from bloating the model, or stalling the build."""

from dataclasses import replace

import numpy as np

from itemcf_db.arrays import NO_TIME, Array, Ratings, spans
from itemcf_db.model.scale import quorum
from itemcf_db.model.sums import item_counts

ALWAYS_ORDINARY = 1000  # ratings
TIMES_A_LONG_HISTORY = 5
MOST_PAIRED = 20_000  # pairs grow with the square of a history


def longest_ordinary_history(lengths: Array) -> int:
    """A few times the length that a quorum of users reach, so that no crawler sets its own limit."""
    long_history = np.sort(lengths)[-quorum(len(lengths))] if len(lengths) else 0
    return int(max(ALWAYS_ORDINARY, TIMES_A_LONG_HISTORY * long_history))


def without_crawling(ratings: Ratings, longest_history: int) -> Ratings:
    """The ratings that pair items. A crawler's have no times, and count only where an ordinary user rated too."""
    lengths = ratings.lengths
    if lengths.max(initial=0) <= min(longest_history, MOST_PAIRED):
        return ratings
    crawlers, counts = np.flatnonzero(lengths > longest_history), item_counts(ratings)
    crawled = spans(ratings.starts[crawlers], lengths[crawlers])
    ordinary_counts = counts - np.bincount(ratings.items[crawled], minlength=ratings.item_count)

    kept = np.ones(len(ratings.items), np.bool_)
    kept[crawled] = ordinary_counts[ratings.items[crawled]] > 0
    for user in np.flatnonzero(lengths > MOST_PAIRED):
        own = np.arange(ratings.starts[user], ratings.starts[user + 1])
        most_rated_first = own[np.lexsort((ratings.items[own], -counts[ratings.items[own]]))]
        kept[most_rated_first[MOST_PAIRED:]] = False
    ratings = without_crawlers_times(ratings, longest_history)
    return ratings if kept.all() else ratings.where(kept)


def without_crawlers_times(ratings: Ratings, longest_history: int) -> Ratings:
    """So that a burst of their ratings neither starts a trend nor ages everybody else's."""
    crawlers = ratings.lengths > longest_history
    crawled = spans(ratings.starts[:-1][crawlers], ratings.lengths[crawlers])
    if (ratings.times[crawled] == NO_TIME).all():
        return ratings
    times = ratings.times.copy()
    times[crawled] = NO_TIME
    return replace(ratings, times=times)
