"""Finds the rows of a sparse matrix with the largest dot products, in work that is bounded for each row."""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array
from itemcf_db.model.kernels.compiling import kernel

NEARNESS = 1e-9  # the most that it adds to a product, which only breaks ties


class Postings(NamedTuple):
    """One matrix, by row and by column."""

    row_starts: Array
    columns: Array
    values: Array
    column_starts: Array
    rows: Array
    column_values: Array
    window: int
    """Of a longer column, a row meets only this many entries, those around its own."""


@kernel
def nearest_rows(matrix: Postings, wanted: Array, count: int) -> tuple[Array, Array]:
    """For each wanted row, the `count` others of largest (X @ X.T)[row], and those products. Unused places hold 0.

    With a window, twice as many are shortlisted on the entries met, and then their whole products decide.
    Of equal products the nearer row wins, so that among many twins each is somebody's neighbour.
    """
    size = len(matrix.row_starts) - 1
    neighbors, products = np.zeros((len(wanted), count), np.int32), np.zeros((len(wanted), count), np.float32)
    sums, met = np.zeros(size, np.float32), np.empty(size + 1, np.uint32)
    own = np.zeros(len(matrix.column_starts) - 1, np.float32)
    keys, shortlist = np.empty(2 * count), np.empty(2 * count, np.uint32)
    best_keys = np.empty(count)
    for number, row in enumerate(wanted):
        keys[:] = 0
        for other in met[: _add_up(matrix, row, sums, met)]:
            if sums[other] + NEARNESS > keys[0]:  # most are not, and are spared a call and a division
                _offer(keys, shortlist, _key(sums[other], row, other), other)
            sums[other] = 0

        entries = slice(matrix.row_starts[row], matrix.row_starts[row + 1])
        own[matrix.columns[entries]] = matrix.values[entries]
        best_keys[:] = 0
        for at in range(2 * count):
            if keys[at] > 0:
                _offer(
                    best_keys,
                    neighbors[number],
                    _key(_dot(matrix, own, shortlist[at]), row, shortlist[at]),
                    shortlist[at],
                )
        for at in range(count):
            products[number, at] = _dot(matrix, own, neighbors[number, at]) if best_keys[at] > 0 else 0
        own[matrix.columns[entries]] = 0
    return neighbors, products


@kernel
def _add_up(matrix: Postings, row: int, sums: Array, met: Array) -> int:
    """Lists in `met` the other rows that it adds to, and returns their number."""
    rows, column_values, found = matrix.rows, matrix.column_values, 0
    sums[row] = 1  # so that it is never listed
    for entry in range(matrix.row_starts[row], matrix.row_starts[row + 1]):
        low, high = matrix.column_starts[matrix.columns[entry]], matrix.column_starts[matrix.columns[entry] + 1]
        if high - low > matrix.window:
            middle = low + np.searchsorted(rows[low:high], row)
            low = min(max(middle - matrix.window // 2, low), high - matrix.window)
            high = low + matrix.window
        value = matrix.values[entry]
        for at in range(np.uint64(low), np.uint64(high)):  # unsigned: no check for negative places
            other = np.uint32(rows[at])
            met[np.uint64(found)] = other
            found += sums[other] == 0
            sums[other] += value * column_values[at]
    sums[row] = 0
    return found


@kernel
def _dot(matrix: Postings, dense: Array, row: int) -> float:
    total = 0.0
    for entry in range(matrix.row_starts[row], matrix.row_starts[row + 1]):
        total += dense[matrix.columns[entry]] * matrix.values[entry]
    return total


@kernel
def _key(product: float, row: int, other: int) -> float:
    return product + NEARNESS / abs(row - other)


@kernel
def _offer(keys: Array, rows: Array, key: float, row: int) -> None:
    """`keys` is a heap with the least on top."""
    if key <= keys[0]:
        return
    at = 0
    while 2 * at + 1 < len(keys):
        left, right = 2 * at + 1, min(2 * at + 2, len(keys) - 1)
        child = right if keys[right] < keys[left] else left
        if keys[child] >= key:
            break
        keys[at], rows[at] = keys[child], rows[child]
        at = child
    keys[at], rows[at] = key, row
