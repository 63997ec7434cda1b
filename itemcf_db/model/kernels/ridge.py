"""Many small ridge regressions, by Cholesky."""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array
from itemcf_db.model.kernels.compiling import kernel


class Regressions(NamedTuple):
    """Each regresses one member of a group, its target, on the other members."""

    sizes: Array
    targets: Array
    members: Array  # group after group
    triangles: Array  # group after group, the Gram matrix below its diagonal, row by row


@kernel
def solve(regressions: Regressions, diagonal: Array) -> Array:
    """Per member, its weight; in the target's own place, what the regression leaves unexplained.

    With G a group's Gram matrix, diagonal[members] on its diagonal, and c = inv(G)[:, target], the weights are
    -c / c[target], which is solve(G[others][:, others], G[others, target]). The residual is 1 / c[target].
    """
    sizes, targets, members, triangles = regressions
    result = np.empty(len(members), np.float32)
    lower, column = np.empty((sizes.max(), sizes.max())), np.empty(sizes.max())
    cell = first = 0
    for group in range(len(sizes)):
        size, own = sizes[group], 0
        # Factor G as lower @ lower.T, and substitute forwards. The diagonal of `lower` holds reciprocals.
        for i in range(size):
            for j in range(i):
                lower[i, j] = (triangles[cell + j] - _dot(lower[i], lower[j], j)) * lower[j, j]
            cell += i
            member = members[first + i]
            lower[i, i] = 1 / np.sqrt(max(diagonal[member] - _dot(lower[i], lower[i], i), 1e-9))
            unit = 0.0
            if member == targets[group]:
                own, unit = i, 1.0
            column[i] = (unit - _dot(lower[i], column, i)) * lower[i, i]
        # Substitute backwards.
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
