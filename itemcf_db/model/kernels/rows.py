"""Looks into the rows of a sparse matrix that are unsorted and may repeat a column, which SciPy would sort first."""

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array
from itemcf_db.model.kernels.compiling import kernel, whole
from itemcf_db.model.kernels.heaps import LOW_HALF, make_key, push

Csr = tuple[Array, Array, Array]


def best_unmarked(scores: sparse.csr_array, factors: Array, marks: sparse.csr_array, count: int) -> Array:
    """Each row's `count` columns of largest positive scores * factors * (marks == 0), unordered, padded with -1."""
    return _best_unmarked(_arrays(scores), factors.astype(np.float32), _arrays(marks), count)


def values_at(values: sparse.csr_array, marks: sparse.csr_array) -> Array:
    """values.toarray()[marks.nonzero()], in the marks' own order."""
    return _values_at(_arrays(values), _arrays(marks), values.shape[1])


def _arrays(matrix: sparse.csr_array) -> Csr:
    """Always of the same types, so that each kernel is compiled once."""
    columns, values = matrix.indices.astype(np.int32, copy=False), matrix.data.astype(np.float32, copy=False)
    return matrix.indptr.astype(np.int64), columns, values


@kernel
def _best_unmarked(scores: Csr, factors: Array, marks: Csr, count: int) -> Array:
    starts, columns, values = scores
    best = np.full((len(starts) - 1, count), -1, np.int32)
    sums, keys, unused = np.zeros(len(factors), np.float32), np.empty(count, np.uint64), np.empty(count, np.int32)
    for row in range(len(best)):
        for at in range(starts[row], starts[row + 1]):
            sums[columns[at]] += values[at]
        for at in range(marks[0][row], marks[0][row + 1]):
            sums[marks[1][at]] = 0
        kept, floor = whole(0), np.uint64(0)
        for column in columns[starts[row] : starts[row + 1]]:
            score = sums[column] * factors[column]
            sums[column] = 0
            if score > 0 and make_key(score, column) > floor:
                kept = push(keys, unused, kept, make_key(score, column), np.int32(0))
                floor = keys[0] if kept == count else floor
        for at in range(kept):
            best[row, at] = LOW_HALF - (keys[at] & LOW_HALF)
    return best


@kernel
def _values_at(matrix: Csr, marks: Csr, width: int) -> Array:
    starts, columns, values = matrix
    found, sums = np.empty(len(marks[1]), np.float32), np.zeros(width, np.float32)
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            sums[columns[at]] += values[at]
        for at in range(marks[0][row], marks[0][row + 1]):
            found[at] = sums[marks[1][at]]
        for at in range(starts[row], starts[row + 1]):
            sums[columns[at]] = 0
    return found
