"""Random numbers for users, such that one user more or less leaves the others' as they were.

They go by a user's earliest time, since a place would shift, and an id is not the same in a backtest.
"""

import zlib

import numpy as np

from itemcf_db.arrays import Array, Ratings, stirred
from itemcf_db.model.sums import per_user


def tickets(ratings: Ratings) -> Array:
    """A 64-bit number for each user, to draw with."""
    earliest = per_user(np.minimum, ratings, ratings.times)
    order = np.argsort(earliest, kind="stable")
    among_equals = np.empty(len(order), np.uint64)
    among_equals[order] = np.arange(len(order)) - np.searchsorted(earliest[order], earliest[order])
    return stirred(stirred(earliest.view(np.uint64)) + among_equals)


def draw(tickets: Array, seed: int, purpose: str) -> Array:
    return stirred(tickets + np.uint64(seed << 32 | zlib.crc32(purpose.encode())))


def for_each_rating(ratings: Ratings, of_users: Array) -> Array:
    users = ratings.users
    return stirred(of_users[users] + (np.arange(len(users)) - ratings.starts[users]).astype(np.uint64))


def are_among(drawn: Array, share: float) -> Array:
    """Marks about this share of them."""
    return np.asarray(drawn < share * 2**64)
