"""Dot products between items, one row at a time, so that no items x items array exists."""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array
from itemcf_db.model.kernels.compiling import CACHE_LINE, kernel, prefetch, whole
from itemcf_db.model.kernels.layout import Matrix

FETCHED = 512  # of a rater's entries; the processor follows a longer run by itself


class Factors(NamedTuple):
    """Two values per entry. As users x rows matrices L and R, their products are L.T @ R."""

    left: Array
    right: Array


class Requests(NamedTuple):
    """Request r asks for the products of rows[r] with columns[starts[r]:][:counts[r]], which are earlier rows."""

    rows: Array
    starts: Array
    counts: Array


@kernel
def accumulate(matrix: Matrix, row: int, factors: Factors, tally: float, sums: Array) -> None:
    """sums[:row] += (L.T @ R)[row, :row], and `tally` for each common rater."""
    rows, (left, right) = matrix.rows, factors
    raters = slice(matrix.row_starts[row], matrix.row_starts[row + 1])
    first, own = matrix.first_entries[raters], matrix.own_entries[raters]
    for rater in range(len(own)):
        # Each rater's entries lie somewhere else in memory, so they are fetched early.
        # Without that, a build of 10 million ratings takes 21% longer.
        ahead = min(rater + 3, len(own) - 1)
        prefetch(left.ctypes.data + np.uint64(own[ahead] * left.itemsize))
        for entry in range(first[ahead], min(own[ahead], first[ahead] + FETCHED), CACHE_LINE // right.itemsize):
            prefetch(rows.ctypes.data + np.uint64(entry * rows.itemsize))
            prefetch(right.ctypes.data + np.uint64(entry * right.itemsize))
        factor = np.float64(left[own[rater]])
        if factor == 0 and tally == 0:  # as for a dislike
            continue
        for entry in range(np.uint64(first[rater]), np.uint64(own[rater])):  # unsigned: no check for negative places
            sums[rows[entry]] += factor * right[entry] + tally


@kernel
def drain(matrix: Matrix, row: int, least: float, sums: Array, found: tuple[Array, Array]) -> int:
    """Move the sums above `least`, and their rows, into `found`. Zero all sums, and return how many moved."""
    others, totals = found
    count = 0
    if 3 * matrix.costs[row] > row:
        for other in range(row):
            others[count], totals[count] = other, sums[other]
            count += sums[other] > least
            sums[other] = 0
        return count
    # A short row of a wide catalogue: walking its entries again beats scanning every item.
    for rater in range(matrix.row_starts[row], matrix.row_starts[row + 1]):
        for other in matrix.rows[matrix.first_entries[rater] : matrix.own_entries[rater]]:
            others[count], totals[count] = other, sums[other]
            count += sums[other] > least
            sums[other] = 0
    return count


@kernel
def look_up(matrix: Matrix, factors: Factors, columns: Array, requests: Requests) -> Array:
    """(L.T @ R)[row, columns[start:][:count]] for each request, end to end. The requests are sorted by row."""
    rows, starts, counts = requests
    size = len(matrix.labels)
    sums = np.zeros(size)
    unused = np.empty(size, np.uint32), np.empty(size)
    products = np.empty(counts.sum())
    filled = 0
    for request in range(len(rows)):
        row = whole(rows[request])
        if request == 0 or row != rows[request - 1]:
            accumulate(matrix, row, factors, 0.0, sums)
        for column in columns[starts[request] : starts[request] + counts[request]]:
            products[filled] = sums[np.uint32(column)]
            filled += 1
        if request + 1 < len(rows) and row != rows[request + 1]:
            drain(matrix, row, np.inf, sums, unused)
    return products


@kernel
def place(products: Array, starts: Array, counts: Array, target: Array) -> None:
    """target[spans(starts, counts)] = products"""
    taken = 0
    for request in range(len(starts)):
        for step in range(counts[request]):
            target[np.uint64(starts[request] + step)] = products[np.uint64(taken + step)]
        taken += counts[request]
