"""Content neighbours: the TF-IDF cosine of titles and tags, and what it adds to a list.

weight(j -> t) = cosine ** 3 / (1 + the sum of j's cubed cosines) * FADING / (FADING + t's ratings)
"""

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, Pairs
from itemcf_db.model import terms
from itemcf_db.model.executor import Executor
from itemcf_db.model.kernels.content import Postings, nearest_rows
from itemcf_db.model.shortlists import best_pairs
from itemcf_db.model.terms import Described

STORED = 20
FADING = 20  # ratings at which an item's content counts half
WORK = 100_000_000  # products in all; under about 10,000 items that is every one
NARROWEST_WINDOW = 2 * STORED
ORDERED_BY = 6  # terms
FADING_STEP = 1.2
NO_NEIGHBORS = Pairs.none("similarities")


def find_neighbors(described: Described, executor: Executor, of: Array | None = None) -> Pairs:
    """The nearest items of each one, or only of those that `of` marks."""
    catalogue, *parts = described
    if not any(part.held.nnz for part in parts):
        return NO_NEIGHBORS
    vectors = terms.unit_vectors(*parts)
    order = _alike_together(vectors)
    by_row, items = vectors[order], catalogue.items[order]
    by_column = by_row.tocsc()
    window = _window(np.diff(by_column.indptr))
    rows, columns = ((part.indptr, part.indices, part.data) for part in (by_row, by_column))
    matrix = executor.share(Postings(*rows, *columns, window))

    wanted = np.arange(len(items)) if of is None else np.flatnonzero(of[items])
    calls = ((matrix, wanted[low:high], STORED) for low, high in executor.blocks(np.full(len(wanted), 10 * window)))
    found = [(np.empty((0, STORED), np.int32), np.empty((0, STORED), np.float32)), *executor.map(nearest_rows, calls)]
    neighbors, cosines = (np.concatenate(blocks).ravel() for blocks in zip(*found, strict=True))
    pairs = Pairs(np.repeat(items[wanted], STORED), items[neighbors], {"similarities": cosines.clip(max=1)})
    return pairs.take(cosines > 0)


def weighed(neighbors: Pairs, ratings: Array, item_count: int) -> Pairs:
    """With their weights, largest first. `neighbors` holds whole lists, and `ratings` the rated items' counts."""
    ratings = np.pad(ratings, (0, item_count - len(ratings)))
    cosines = neighbors.values["similarities"]
    cubes = cosines**3
    totals = 1 + np.bincount(neighbors.items, cubes, len(ratings))
    weights = cubes / totals[neighbors.items] * (FADING / (FADING + ratings))[neighbors.neighbors]
    values = {"weights": weights.astype(np.float32), "similarities": cosines}
    return best_pairs(Pairs(neighbors.items, neighbors.neighbors, values), None, np.zeros(len(ratings)))[0]


def merged(stored: Pairs, found: Pairs, edited: Array) -> Pairs:
    """The stored lists without the edited items, and with the neighbours found for those, in both directions."""
    kept = stored.take((stored.neighbors >= 0) & ~edited[stored.items] & ~edited[stored.neighbors])
    back = Pairs(found.neighbors, found.items, found.values).take(~edited[found.neighbors])
    # Room for a few more, so that a new item gets in among twins.
    return best_pairs(found + back + kept if len(kept) else found + back, 2 * STORED, np.zeros(len(edited)))[0]


def faded_a_step(before: Array, after: Array) -> Array:
    """The items whose counts of ratings have moved far enough for a refresh to weigh them again."""
    steps = (np.floor(np.log1p(ratings / FADING) / np.log(FADING_STEP)) for ratings in (before, after))
    return np.flatnonzero(np.not_equal(*steps))


def _alike_together(vectors: sparse.csr_array) -> Array:
    """An order of the rows by their commonest terms, so that a window on a common term holds the best matches."""
    by_commonness = vectors[:, np.argsort(-np.bincount(vectors.indices, minlength=vectors.shape[1]), kind="stable")]
    by_commonness.sort_indices()
    starts, ends = by_commonness.indptr[:-1], by_commonness.indptr[1:]
    columns = np.append(by_commonness.indices, -1)
    return np.lexsort([columns[np.where(starts + at < ends, starts + at, -1)] for at in reversed(range(ORDERED_BY))])


def _window(counts: Array) -> int:
    """The widest that keeps to the work allowed."""
    window = int(counts.max())
    while window > NARROWEST_WINDOW and counts.astype(np.int64) @ counts.clip(max=window) > WORK:
        window = window * 3 // 4
    return max(window, NARROWEST_WINDOW)
