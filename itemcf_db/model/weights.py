"""Top-N weights: a ridge regression of each item on the items that overlap it most.

With X the preferences and G = X.T @ X over those items, the weights w of a target t solve

    (G + diag(ridge + popularity_ridge * diag(G))) @ w = G[:, t]

It is a local form of EASE (Steck 2019), with a penalty that grows with popularity (Steck 2020).
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, ItemStats, Pairs, Ratings, Scale, offsets
from itemcf_db.model.executor import Executor
from itemcf_db.model.gram import Gram
from itemcf_db.model.kernels.layout import Layout
from itemcf_db.model.kernels.products import Requests
from itemcf_db.model.kernels.ridge import Regressions, solve
from itemcf_db.model.scale import preferences
from itemcf_db.model.sums import item_sums
from itemcf_db.settings import Settings

# Products held at once, at 4 bytes each. Each batch takes a pass over the pairs, so a larger build may hold more.
GRAM_BUDGET, GRAM_PER_RATING = 140_000_000, 10
NEGLIGIBLE = 1e-9


class Weights(NamedTuple):
    pairs: Pairs
    """Liking the item adds the weight to the score of the neighbour, which is the regression's target."""
    residuals: Array


@dataclass(frozen=True)
class _Groups:
    """Each target with the items that overlap it. All are given as rows of the layout, in order."""

    targets: Array
    starts: Array
    members: Array

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    @property
    def triangle_starts(self) -> Array:
        return offsets(self.sizes * (self.sizes - 1) // 2)

    def part(self, low: int, high: int) -> "_Groups":
        starts = self.starts[low : high + 1]
        return _Groups(self.targets[low:high], starts - starts[0], self.members[starts[0] : starts[-1]])


def fit_weights(
    ratings: Ratings, layout: Layout, overlapping: Pairs, *, scale: Scale, settings: Settings, executor: Executor
) -> Weights:
    """`ratings` holds every rating of the targets and of the items that overlap them."""
    labels = layout.matrix.labels
    entries, squares = _preferences(ratings, layout, scale)
    gram = Gram.of(layout, entries, entries, executor)
    penalised_diagonal = executor.share((squares + settings.ridge + settings.popularity_ridge * squares)[labels])

    groups = _group(overlapping, layout.row_of)
    batches = _within_budget(groups, max(GRAM_BUDGET, GRAM_PER_RATING * len(ratings.items)))
    solved = [_solve_groups(batch, gram, penalised_diagonal) for batch in batches]
    values = np.concatenate([np.empty(0, np.float32), *solved])

    pairs = Pairs(labels[groups.members], np.repeat(labels[groups.targets], groups.sizes), {"weights": values})
    is_residual = pairs.items == pairs.neighbors
    residuals = np.zeros(len(labels))
    residuals[pairs.items[is_residual]] = values[is_residual]
    return Weights(pairs.take(~is_residual & (np.abs(values) > NEGLIGIBLE)), residuals)


def mirror_weights(weights: Pairs, items: ItemStats, fitted: Array) -> Pairs:
    """Weights from new items to targets that are not being refitted, so that liking a new item counts.

    In a full regression, weight(i, t) / residual(t) = weight(t, i) / residual(i).
    """
    found = weights.take(items.provisional[weights.neighbors] & ~fitted[weights.items])
    mirrored = found.scores * items.residual[found.items] / items.residual[found.neighbors]
    pairs = Pairs(found.neighbors, found.items, {"weights": mirrored.astype(np.float32)})
    return pairs.take(mirrored != 0)


def _preferences(ratings: Ratings, layout: Layout, scale: Scale) -> tuple[Array, Array]:
    """X, with a value per entry of the layout, and the diagonal of G."""
    liking = preferences(ratings.values, scale)
    entries = layout.values(liking)
    return entries, item_sums(ratings, np.square(liking, out=liking))


def _group(overlapping: Pairs, row_of: Array) -> _Groups:
    targets = np.flatnonzero(np.bincount(overlapping.items))
    group_of = np.concatenate([np.searchsorted(targets, overlapping.items), np.arange(len(targets))])
    members = row_of[np.concatenate([overlapping.neighbors, targets])]
    table = sparse.csr_array((np.ones(len(members), np.bool_), (group_of, members)), (len(targets), len(row_of)))
    table.sort_indices()
    return _Groups(row_of[targets], table.indptr.astype(np.int64), table.indices.astype(np.int32))


def _within_budget(groups: _Groups, budget: int) -> list[_Groups]:
    starts = groups.triangle_starts
    cuts = np.searchsorted(starts, np.arange(0, starts[-1], budget))
    return [groups.part(low, high) for low, high in pairwise(np.unique([*cuts, len(groups.targets)]).tolist())]


def _solve_groups(groups: _Groups, gram: Gram, diagonal: Any) -> Array:
    # Each member asks for its products with the members before it: one row of its group's triangle.
    group_starts = np.repeat(groups.starts[:-1], groups.sizes)
    requests = Requests(groups.members, group_starts, np.arange(len(groups.members)) - group_starts)
    triangles, starts = gram.cells(groups.members, requests, np.float32), groups.triangle_starts

    def regressions(low: int, high: int) -> Regressions:
        block = groups.part(low, high)
        return Regressions(block.sizes, block.targets, block.members, triangles[starts[low] : starts[high]])

    calls = ((regressions(low, high), diagonal) for low, high in gram.executor.blocks(groups.sizes**3 // 16))
    return np.concatenate(list(gram.executor.map(solve, calls)))
