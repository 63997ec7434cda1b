"""The rating matrix, laid out for taking dot products between items.

Items are numbered as rows, most rated first, and each user's entries are sorted by row. The products of
one row with all earlier rows then come from the front of each rater's entries: half of the pairs, and
mostly in cache.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array, Ratings, offsets
from itemcf_db.model.kernels.compiling import kernel

# Entries are 16-bit rows and 32-bit values where they can be. At twice that width, a build of 10 million ratings
# takes 23% longer.
NARROW_VALUES_FROM = 2_000_000  # ratings; below this, speed is no reason to give up 64-bit values


class Matrix(NamedTuple):
    """Who rated what, with no values."""

    labels: Array  # the item in each row
    costs: Array  # the pairs to be counted in each row
    row_starts: Array  # each row's run in the next two
    own_entries: Array  # per rater, where their entry for this row is
    first_entries: Array  # per rater, where their entries begin
    rows: Array  # each entry's row


@dataclass(frozen=True)
class Layout:
    matrix: Matrix
    row_of: Array
    sources: Array
    """Each entry's place among the ratings."""
    reach: Array
    """For each item, the length of its raters' histories, which is more than it can have neighbours."""

    def values(self, per_rating: Array, *, exact: bool = False) -> Array:
        """One value per entry: per_rating[sources]."""
        is_narrow = len(per_rating) >= NARROW_VALUES_FROM and not exact
        entries = np.empty(len(per_rating), np.float32 if is_narrow else np.float64)
        _gather(per_rating, self.sources, entries)
        return entries


def lay_out(ratings: Ratings, counts: Array, last: Array) -> Layout:
    """Rows for the items that `last` marks come last, so that those rows hold every pair that involves them."""
    labels = np.lexsort((-counts, last)).astype(np.int32)
    row_of = np.argsort(labels).astype(np.int32)
    row_starts = offsets(counts[labels])
    # NumPy asks for huge pages and Numba does not, and this sort writes all over.
    own, first, sources = (np.empty(len(ratings.items), np.uint32) for _ in range(3))
    rows = np.empty(len(ratings.items), np.uint16 if len(labels) <= 2**16 else np.uint32)
    matrix = Matrix(labels, np.zeros(len(labels), np.int64), row_starts, own, first, rows)
    reach = _sort_entries(ratings.starts, ratings.items, row_of, matrix, sources)
    return Layout(matrix, row_of, sources, reach[row_of])


@kernel
def _sort_entries(starts: Array, items: Array, row_of: Array, matrix: Matrix, sources: Array) -> Array:
    """Fills the matrix and the sources by two counting sorts, by row and back by user. Returns each row's reach."""
    _, costs, row_starts, own, first, rows = matrix
    rating_of, user_of = own, first  # the second sort overwrites these as it reads them, which saves two arrays
    cursor = row_starts[:-1].copy()
    for user in range(len(starts) - 1):
        for rating in range(starts[user], starts[user + 1]):
            row = row_of[items[rating]]
            rating_of[cursor[row]] = rating
            user_of[cursor[row]] = user
            cursor[row] += 1

    cursor, reach = starts[:-1].copy(), np.zeros(len(row_of), np.int64)
    for row in range(len(row_of)):
        for rater in range(row_starts[row], row_starts[row + 1]):
            user = user_of[rater]
            entry = cursor[user]
            cursor[user] += 1
            rows[entry] = row
            sources[entry] = rating_of[rater]
            own[rater] = entry
            first[rater] = starts[user]
            costs[row] += entry - starts[user] + 1
            reach[row] += starts[user + 1] - starts[user]
    return reach


@kernel
def _gather(values: Array, places: Array, gathered: Array) -> None:
    """gathered[:] = values[places], without NumPy's 64-bit copies of the places and of the result."""
    for at in range(len(places)):
        gathered[at] = values[places[at]]
