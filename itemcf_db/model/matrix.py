"""The rating matrix, laid out for taking dot products between items.

Items are numbered as rows, most rated first, and each user's entries are sorted by row. The products of
one row with all earlier rows then come from the front of each rater's entries: half of the pairs, and
mostly in cache.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array, Ratings, offsets
from itemcf_db.model.compiled import kernel, prefetch, whole
from itemcf_db.model.executor import Executor

# Pairs grow with the square of a history. Past this many items, a crawler's rarer ones pair with nothing.
MAX_HISTORY = 20_000
COMPACT_FROM = 2_000_000  # ratings; below this, speed is no reason to give up 64-bit values


class Matrix(NamedTuple):
    labels: Array  # the item in each row
    costs: Array  # the pairs to be counted in each row
    row_starts: Array  # each row's run in the next two
    own_entries: Array  # per rater, where their entry for this row is
    first_entries: Array  # per rater, where their entries begin
    rows: Array  # each entry's row; empty in the compact layout
    compact_rows: Array  # the same in 16 bits; otherwise empty


class Values(NamedTuple):
    """One value per entry. The layout decides which of the two is in use."""

    wide: Array
    compact: Array


class Arranged:
    """A matrix, with the means to put any per-rating values in its order."""

    def __init__(self, ratings: Ratings, counts: Array, last: Array | None = None, exact: bool = False) -> None:
        """Rows for the `last` items come last, so that those rows hold every pair that involves them."""
        labels = np.lexsort((-counts, np.zeros(len(counts)) if last is None else last)).astype(np.int32)
        self.row_of = np.argsort(labels).astype(np.int32)
        self._compact = not exact and len(ratings.items) >= COMPACT_FROM and len(labels) <= 2**16
        row_starts = offsets(counts[labels])
        rows, own, first, self._sources, costs = _arrange(
            ratings.starts, ratings.items, self.row_of, row_starts, MAX_HISTORY
        )
        compact_rows = rows[: len(rows) * self._compact].astype(np.uint16)
        self.matrix = Matrix(
            labels, costs, row_starts, own, first, rows[:0].copy() if self._compact else rows, compact_rows
        )

    def values(self, per_rating: Array) -> Values:
        values = Values(*(np.empty(len(per_rating) * used, dtype) for used, dtype in self._layouts()))
        _permute(per_rating, self._sources, values)
        return values

    def reach(self) -> Array:
        """For each item, a bound on its neighbours: the length of its raters' histories."""
        first = self.matrix.first_entries
        return np.diff(offsets(np.bincount(first)[first])[self.matrix.row_starts])[self.row_of]

    def _layouts(self) -> list[tuple[bool, type]]:
        return [(not self._compact, np.float64), (self._compact, np.float32)]

    def products(
        self, executor: Executor, shared: tuple[object, ...], rows: Array, columns: Array, starts: Array, counts: Array
    ) -> Iterator[tuple[Array, Array]]:
        """For each request r, the products of rows[r] with columns[starts[r]:][:counts[r]], all earlier rows.

        `shared` is the matrix and its left and right values. Yields batches of requests with their products.
        """
        order = np.argsort(rows, kind="stable")
        ordered = rows[order]
        costs = counts[order] + self.matrix.costs[ordered] * (np.diff(ordered, prepend=-1) > 0)
        batches = [order[low:high] for low, high in executor.blocks(costs)]
        shared_columns = executor.share(columns)
        calls = ((*shared, rows[batch], shared_columns, starts[batch], counts[batch]) for batch in batches)
        return zip(batches, executor.map(_look_up, calls), strict=True)


@kernel
def _arrange(
    starts: Array, items: Array, row_of: Array, row_starts: Array, longest: int
) -> tuple[Array, Array, Array, Array, Array]:
    own = np.empty(len(items), np.uint32)
    first = np.empty(len(items), np.uint32)
    cursor = row_starts[:-1].copy()
    # Two counting sorts: by row, and then back by user. Until the second, `first` holds the user.
    for user in range(len(starts) - 1):
        for entry in range(starts[user], starts[user + 1]):
            row = row_of[items[entry]]
            own[cursor[row]] = entry
            first[cursor[row]] = user
            cursor[row] += 1
    rows = np.empty(len(items), np.uint32)
    sources = np.empty(len(items), np.uint32)
    costs = np.zeros(len(row_of), np.int64)
    cursor = starts[:-1].copy()
    for row in range(len(row_of)):
        for rater in range(row_starts[row], row_starts[row + 1]):
            user = first[rater]
            entry = cursor[user]
            cursor[user] += 1
            rows[entry] = row
            sources[entry] = own[rater]
            own[rater] = entry
            first[rater] = starts[user] if entry - starts[user] < longest else entry
            costs[row] += entry - first[rater] + 1
    return rows, own, first, sources, costs


@kernel
def _permute(per_rating: Array, sources: Array, values: Values) -> None:
    for entry in range(len(values.wide)):
        values.wide[entry] = per_rating[sources[entry]]
    for entry in range(len(values.compact)):
        values.compact[entry] = per_rating[sources[entry]]


@kernel
def accumulate(matrix: Matrix, row: int, left: Values, right: Values, tally: float, sums: Array) -> None:
    """Add left * right + tally to sums[other], for each user who rated both this row and an earlier one."""
    raters = slice(matrix.row_starts[row], matrix.row_starts[row + 1])
    first, own = matrix.first_entries[raters], matrix.own_entries[raters]
    if len(matrix.compact_rows):
        _scatter(first, own, matrix.compact_rows, left.compact, right.compact, tally, sums)
    else:
        _scatter(first, own, matrix.rows, left.wide, right.wide, tally, sums)


@kernel
def _scatter(first: Array, own: Array, rows: Array, left: Array, right: Array, tally: float, sums: Array) -> None:
    # Unsigned indices spare Numba a check for negative ones.
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    for rater in range(len(own)):
        # Each rater's entries lie somewhere else in memory, so fetch them while working on earlier ones.
        ahead = min(rater + 2, len(own) - 1)
        prefetch(left, np.int64(own[ahead]))
        for step in (0, 16, 32, 48):
            prefetch(rows, first[ahead] + 2 * step)
            prefetch(right, first[ahead] + step)
        at, end = np.uint64(first[rater]), np.uint64(own[rater])
        factor = np.float64(left[end])
        while at + four <= end:  # one user's rows differ, so four updates can be in flight at once
            a, b, c, d = rows[at], rows[at + one], rows[at + two], rows[at + three]
            sum_a = sums[a] + (factor * right[at] + tally)
            sum_b = sums[b] + (factor * right[at + one] + tally)
            sum_c = sums[c] + (factor * right[at + two] + tally)
            sum_d = sums[d] + (factor * right[at + three] + tally)
            sums[a], sums[b], sums[c], sums[d] = sum_a, sum_b, sum_c, sum_d
            at += four
        while at < end:
            sums[rows[at]] += factor * right[at] + tally
            at += one


@kernel
def drain(matrix: Matrix, row: int, least: float, sums: Array, others: Array, totals: Array) -> int:
    """Move the sums above `least` into others and totals, zero all of them, and return how many moved."""
    found = 0
    if 3 * matrix.costs[row] > row or len(matrix.compact_rows):
        for other in range(row):
            others[found], totals[found] = other, sums[other]
            found += sums[other] > least
            sums[other] = 0
        return found
    # A short row of a wide catalogue: walking its entries again beats scanning every item.
    for rater in range(matrix.row_starts[row], matrix.row_starts[row + 1]):
        for other in matrix.rows[matrix.first_entries[rater] : matrix.own_entries[rater]]:
            others[found], totals[found] = other, sums[other]
            found += sums[other] > least
            sums[other] = 0
    return found


@kernel
def _look_up(
    matrix: Matrix, left: Values, right: Values, rows: Array, columns: Array, starts: Array, counts: Array
) -> Array:
    size = len(matrix.labels)
    sums, others, totals = np.zeros(size), np.empty(size, np.uint32), np.empty(size)
    products = np.empty(counts.sum())
    filled = 0
    for request in range(len(rows)):
        row = whole(rows[request])
        if request == 0 or row != rows[request - 1]:
            accumulate(matrix, row, left, right, 0.0, sums)
        for column in columns[starts[request] : starts[request] + counts[request]]:
            products[filled] = sums[np.uint32(column)]
            filled += 1
        if request + 1 < len(rows) and row != rows[request + 1]:
            drain(matrix, row, np.inf, sums, others, totals)
    return products
