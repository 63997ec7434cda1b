"""Content neighbours: the TF-IDF cosine of titles and tags, and what it adds to a list.

weight(j -> t) = cosine ** 3 / (1 + the sum of j's cubed cosines) * FADING / (FADING + t's ratings)

Between two items that are both well rated it is 0, which spares a list those terms.
"""

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, Catalogue, Pairs
from itemcf_db.model import terms
from itemcf_db.model.executor import Executor
from itemcf_db.model.kernels.content import Postings, nearest_rows
from itemcf_db.model.shortlists import best_pairs
from itemcf_db.model.terms import Described

STORED, LONGEST_LIST = 20, 60
FEWEST_RATED, FEWEST_AVAILABLE = 3, 10
FADING = 20  # ratings at which an item's content counts half
WELL_RATED = 100
WORK = 100_000_000  # products in all; under about 10,000 items that is every one
NARROWEST_WINDOW = 2 * STORED
ORDERED_BY = 6  # terms
FADING_STEP = 1.2
NO_NEIGHBORS = Pairs.none(similarities=np.float32)


def find_neighbors(described: Described, ratings: Array, executor: Executor, of: Array | None = None) -> Pairs:
    """The nearest items of each one, or only of those that `of` marks. `ratings` holds the rated items' counts.

    Only a rated item leads to any user, so an unrated one gets a few of those, however many twins it has.
    Likewise an item whose nearest have mostly been sold gets some that have not.
    """
    catalogue, *parts = described
    if not any(part.held.nnz for part in parts):
        return NO_NEIGHBORS
    vectors = terms.unit_vectors(*parts)
    order = _alike_together(vectors)
    vectors, items = vectors[order], catalogue.items[order]
    is_rated, is_available = _for_all(ratings, catalogue.item_count)[items] > 0, catalogue.is_available[order]
    is_wanted = np.ones(len(items), np.bool_) if of is None else of[items]
    nearest = _search(vectors, vectors, np.flatnonzero(is_wanted), STORED, executor)

    def topped_up(found: Pairs, askers: Array, among: Array, fewest: int) -> Pairs:
        held = np.bincount(nearest.items[among[nearest.neighbors]], minlength=len(items))
        is_short = askers & (held < fewest)
        if not is_short.any():
            return found
        marked = sparse.diags_array(among.astype(np.float32)).tocsr() @ vectors
        more = _search(vectors, marked, np.flatnonzero(is_short), fewest, executor)
        there = found.take(is_short[found.items])
        return found + more.take(~np.isin(_keys(more, len(items)), _keys(there, len(items))))

    has_others = np.bincount(nearest.items, minlength=len(items)) == STORED
    found = topped_up(nearest, is_wanted & ~is_rated, is_rated, FEWEST_RATED)
    found = topped_up(found, has_others, is_available, FEWEST_AVAILABLE)
    return Pairs(items[found.items], items[found.neighbors], found.values)


def leading_to_the_unrated(found: Pairs, ratings: Array, catalogue: Catalogue) -> Pairs:
    """With each unrated item also in the lists of its own rated neighbours, as far as there is room."""
    is_rated = _for_all(ratings, catalogue.item_count) > 0
    gained = _reversed(found.take(~is_rated[found.items] & is_rated[found.neighbors]))
    is_longer = np.isin(found.items, gained.items)
    both = found.take(is_longer) + gained
    once = np.unique(_keys(both, catalogue.item_count), return_index=True)[1]
    return found.take(~is_longer) + _shortened(both.take(once), catalogue.unavailable, catalogue.item_count)


def weighed(neighbors: Pairs, ratings: Array, item_count: int) -> Pairs:
    """With their weights, largest first. `neighbors` holds whole lists, and `ratings` the rated items' counts."""
    ratings = _for_all(ratings, item_count)
    cosines = neighbors.values["similarities"]
    cubes = cosines**3
    totals = 1 + np.bincount(neighbors.items, cubes, len(ratings))
    weights = cubes / totals[neighbors.items] * (FADING / (FADING + ratings))[neighbors.neighbors]
    weights[np.minimum(ratings[neighbors.items], ratings[neighbors.neighbors]) >= WELL_RATED] = 0
    values = {"weights": weights.astype(np.float32), "similarities": cosines}
    return best_pairs(Pairs(neighbors.items, neighbors.neighbors, values), None, np.zeros(len(ratings)))[0]


def merged(stored: Pairs, found: Pairs, edited: Array, unavailable: Array) -> Pairs:
    """The stored lists without the edited items, and with the neighbours found for those, in both directions."""
    kept = stored.take((stored.neighbors >= 0) & ~edited[stored.items] & ~edited[stored.neighbors])
    back = _reversed(found).take(~edited[found.neighbors])
    return _shortened(found + back + kept if len(kept) else found + back, unavailable, len(edited))


def bereft(stored: Pairs, edited: Array) -> Array:
    """Marks the items that would lose most of their stored neighbours with the edited ones."""
    lengths = np.bincount(stored.items, minlength=len(edited))
    return np.asarray(np.bincount(stored.items, edited[stored.neighbors], len(edited)) > lengths / 2)


def faded_a_step(before: Array, after: Array) -> Array:
    """The items whose counts of ratings have moved far enough for a refresh to weigh them again."""
    steps = (np.floor(np.log1p(ratings / FADING) / np.log(FADING_STEP)) for ratings in (before, after))
    return np.flatnonzero(np.not_equal(*steps) | ((before >= WELL_RATED) != (after >= WELL_RATED)))


def _search(vectors: sparse.csr_array, among: sparse.csr_array, wanted: Array, count: int, executor: Executor) -> Pairs:
    """`among` is `vectors`, with the rows that may not be found left empty."""
    by_column = among.tocsc()
    askers = np.bincount(vectors[wanted].indices, minlength=vectors.shape[1])
    window = _window(askers, np.diff(by_column.indptr), WORK * count // STORED)
    rows, columns = ((part.indptr, part.indices, part.data) for part in (vectors, by_column))
    matrix = executor.share(Postings(*rows, *columns, window))
    calls = ((matrix, wanted[low:high], count) for low, high in executor.blocks(np.full(len(wanted), 10 * window)))
    found = [(np.empty((0, count), np.int32), np.empty((0, count), np.float32)), *executor.map(nearest_rows, calls)]
    neighbors, cosines = (np.concatenate(blocks).ravel() for blocks in zip(*found, strict=True))
    return Pairs(np.repeat(wanted, count), neighbors, {"similarities": cosines.clip(max=1)}).take(cosines > 0)


def _shortened(pairs: Pairs, unavailable: Array, item_count: int) -> Pairs:
    """Where a list is too long, the unavailable items go first."""
    worth = np.ones(item_count, np.float32)
    worth[unavailable] = 0.001
    ranked = Pairs(pairs.items, pairs.neighbors, {"ranks": pairs.scores * worth[pairs.neighbors], **pairs.values})
    best = best_pairs(ranked, LONGEST_LIST, np.zeros(item_count))[0]
    return Pairs(best.items, best.neighbors, {"similarities": best.values["similarities"]})


def _keys(pairs: Pairs, item_count: int) -> Array:
    return pairs.items.astype(np.int64) * item_count + pairs.neighbors


def _reversed(pairs: Pairs) -> Pairs:
    return Pairs(pairs.neighbors, pairs.items, pairs.values)


def _for_all(ratings: Array, item_count: int) -> Array:
    return np.pad(ratings, (0, item_count - len(ratings)))


def _alike_together(vectors: sparse.csr_array) -> Array:
    """An order of the rows by their commonest terms, so that a window on a common term holds the best matches."""
    by_commonness = vectors[:, np.argsort(-np.bincount(vectors.indices, minlength=vectors.shape[1]), kind="stable")]
    by_commonness.sort_indices()
    starts, ends = by_commonness.indptr[:-1], by_commonness.indptr[1:]
    columns = np.append(by_commonness.indices, -1)
    return np.lexsort([columns[np.where(starts + at < ends, starts + at, -1)] for at in reversed(range(ORDERED_BY))])


def _window(askers: Array, holders: Array, work: int) -> int:
    """The widest that keeps to the work, given how many rows ask about each term, and how many hold it."""
    window = int(holders.max())
    while window > NARROWEST_WINDOW and askers @ holders.clip(max=window) > work:
        window = window * 3 // 4
    return max(window, NARROWEST_WINDOW)
