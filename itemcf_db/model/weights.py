"""Top-N weights: a ridge regression of each item on the items that overlap it most.

It is a local form of EASE (Steck 2019), with a penalty that grows with popularity (Steck 2020).
"""

from itertools import pairwise

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, ItemStats, Pairs, offsets
from itemcf_db.model.compiled import kernel, prefetch
from itemcf_db.model.executor import Executor
from itemcf_db.model.matrix import Arranged, Values
from itemcf_db.settings import Settings

GRAM_BUDGET = 140_000_000  # products held at once, at 4 bytes each


def fit_weights(
    executor: Executor, arranged: Arranged, liking: Values, squares: Array,
    overlapping: Pairs, stats: ItemStats, settings: Settings,
) -> Pairs:  # fmt: skip
    """The weight of each overlapping item in its target's score. Updates the targets' residuals."""
    matrix, row_of = arranged.matrix, arranged.row_of
    # A group is a target with its overlapping items, sorted by row.
    targets = np.flatnonzero(np.bincount(overlapping.items))
    group_of = np.concatenate([np.searchsorted(targets, overlapping.items), np.arange(len(targets))])
    groups = sparse.csr_array(
        (np.ones(len(group_of), np.bool_), (group_of, row_of[np.concatenate([overlapping.neighbors, targets])])),
        shape=(len(targets), len(row_of)),
    )
    groups.sort_indices()
    members, starts = groups.indices.astype(np.int32), groups.indptr.astype(np.int64)
    del group_of, groups
    sizes = np.diff(starts)
    triangles = offsets(sizes * (sizes - 1) // 2)
    diagonal = (squares * (1 + settings.popularity_ridge) + settings.ridge)[matrix.labels]
    values = executor.share(liking)
    shared, shared_diagonal = (executor.share(matrix), values, values), executor.share(diagonal)

    solved = [np.empty(0, np.float32)]
    cuts = np.searchsorted(triangles, np.arange(0, triangles[-1], GRAM_BUDGET))
    for low, high in pairwise(np.unique([*cuts, len(targets)]).tolist()):
        # Each member asks for its products with the members before it: a row of its group's triangle.
        firsts = np.repeat(starts[low:high], sizes[low:high])
        places = np.arange(starts[low], starts[high]) - firsts
        cells = np.repeat(triangles[low:high] - triangles[low], sizes[low:high]) + places * (places - 1) // 2
        gram = np.empty(triangles[high] - triangles[low], np.float32)
        asking = members[starts[low] : starts[high]]
        for batch, products in arranged.products(executor, shared, asking, members, firsts, places):
            _place(products, cells[batch], places[batch], gram)
        blocks = [(low + a, low + b) for a, b in executor.blocks(sizes[low:high] ** 3 // 16)]
        calls = [
            (
                gram[triangles[a] - triangles[low] : triangles[b] - triangles[low]],
                members[starts[a] : starts[b]], sizes[a:b], row_of[targets[a:b]], shared_diagonal,
            )
            for a, b in blocks
        ]  # fmt: skip
        solved.extend(executor.map(_solve, calls))
        del gram, calls

    weights, sources = np.concatenate(solved), matrix.labels[members]
    pairs = Pairs(sources, np.repeat(targets.astype(np.int32), sizes), {"weights": weights})
    own = pairs.items == pairs.neighbors
    stats.residual[targets] = weights[own]
    return pairs.take(~own & (np.abs(weights) > 1e-9))


def mirror_weights(weights: Pairs, stats: ItemStats, fitted: Array) -> Pairs:
    """Weights from new items to targets that are not being refitted, so that liking a new item counts.

    In a full regression, weight(i, t) / residual(t) = weight(t, i) / residual(i).
    """
    found = weights.take(stats.provisional[weights.neighbors] & ~fitted[weights.items])
    mirrored = found.values["weights"] * stats.residual[found.items] / stats.residual[found.neighbors]
    pairs = Pairs(found.neighbors, found.items, {"weights": mirrored.astype(np.float32)})
    return pairs.take(mirrored != 0)


@kernel
def _place(products: Array, cells: Array, counts: Array, gram: Array) -> None:
    taken = 0
    for request in range(len(cells)):
        for step in (0, 16, 32):
            prefetch(gram, cells[min(request + 6, len(cells) - 1)] + step)
        for step in range(counts[request]):
            gram[np.uint64(cells[request] + step)] = products[np.uint64(taken + step)]
        taken += counts[request]


@kernel
def _solve(gram: Array, members: Array, sizes: Array, targets: Array, diagonal: Array) -> Array:
    """Per member, its weight; in the target's own place, the residual.

    Both come from the target's column of the inverse of the group's penalised Gram matrix, by Cholesky.
    """
    result = np.empty(len(members), np.float32)
    lower, column = np.empty((sizes.max(), sizes.max())), np.empty(sizes.max())
    cell = first = 0
    for group in range(len(sizes)):
        size, own = sizes[group], 0
        for i in range(size):
            for j in range(i):
                lower[i, j] = (gram[cell + j] - _dot(lower[i], lower[j], j)) * lower[j, j]
            cell += i
            member = members[first + i]
            # The diagonal holds reciprocals.
            lower[i, i] = 1 / np.sqrt(max(diagonal[member] - _dot(lower[i], lower[i], i), 1e-9))
            column[i] = ((member == targets[group]) - _dot(lower[i], column, i)) * lower[i, i]
            own = i if member == targets[group] else own
        for i in range(size - 1, -1, -1):
            column[i] *= lower[i, i]
            for j in range(i):
                column[j] -= column[i] * lower[i, j]
        for i in range(size):
            result[first + i] = (1 if i == own else -column[i]) / column[own]
        first += size
    return result


@kernel
def _dot(left: Array, right: Array, length: int) -> float:
    total = 0.0
    for at in range(length):
        total += left[at] * right[at]
    return total
