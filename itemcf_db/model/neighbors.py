"""One pass over the pairs finds each item's most similar items, and the items for its top-N regression."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array, ItemStats, Pairs
from itemcf_db.model.compiled import kernel, whole
from itemcf_db.model.executor import Executor
from itemcf_db.model.matrix import Arranged, Matrix, Values, accumulate, drain
from itemcf_db.model.shortlists import Shortlists, make_key, push, score_of
from itemcf_db.settings import Settings

# A dot product of unit vectors lies in [-1, 1]. Adding 4 per rater lets one sum carry the support too.
TALLY = 4.0
ZERO = 1e-7  # a dot product below this is rounding error
# Overlap is support / (raters of the item ** 0.3 * raters of the neighbour ** 0.7 + 10).
NEIGHBOR_EXPONENT = 0.7
OVERLAP_SHRINKAGE = 10.0
SIMILAR, OVERLAPPING = 0, 1
LEAST = np.float32(1e-30)

Offers = tuple[Array, Array, Array]


class Search(NamedTuple):
    """What all blocks share. The arrays go by row."""

    vectors: Values
    squares: Values  # these two only for co-rated norms
    ones: Values
    corated: bool
    groups: Array  # similar items must be of one group
    as_item: Array
    as_neighbor: Array
    shrinkage: float
    min_support: int
    limits: Array  # the length of each kind of list


def find_neighbors(
    executor: Executor, arranged: Arranged, vectors: Array, stats: ItemStats, fitted: Array, settings: Settings
) -> tuple[Pairs, Pairs]:
    """Similarities of all pairs that involve a `fitted` item, and each fitted item's overlapping items."""
    matrix, size = arranged.matrix, len(fitted)
    labels, corated = matrix.labels, settings.norms == "corated"
    values = arranged.values(vectors)
    counts = stats.ratings[labels].astype(np.float64)
    limits = np.minimum([settings.stored_neighbors or size, settings.weight_neighbors], size)
    search = Search(
        values,
        arranged.values(vectors**2) if corated else values,
        arranged.values(np.ones(len(vectors))) if corated else values,
        corated,
        stats.cluster_id[labels] * settings.within_cluster,
        counts ** (1 - NEIGHBOR_EXPONENT),
        counts**NEIGHBOR_EXPONENT,
        float(settings.shrinkage),
        settings.min_support,
        limits,
    )
    held = size - int(fitted.sum())
    room = np.minimum(np.where(fitted, size, size - held), limits[0])
    if settings.stored_neighbors is None:
        room = np.minimum(room, arranged.reach())
    similar = Shortlists(room, stats.similarity_floor)
    overlapping = Shortlists(fitted * limits[1], np.where(fitted, 0, np.inf))

    shared = executor.share(matrix), executor.share(search)
    # Each block is told the floors so far, so that it sends back only what can still enter a list.
    calls = (
        (*shared, held + low, held + high, np.stack([similar.floors[labels], overlapping.floors[labels]]))
        for low, high in executor.blocks(matrix.costs[held:] + 4 * np.minimum(matrix.costs, np.arange(size))[held:])
    )
    for similar_offers, overlapping_offers in executor.map(_search_block, calls):
        similar.offer(*similar_offers)
        overlapping.offer(*overlapping_offers)

    with ThreadPoolExecutor(2) as sorters:
        (items, neighbors, similarities, supports), nearest = sorters.map(Shortlists.ranked, (similar, overlapping))
    if settings.stored_neighbors is not None:
        stats.similarity_floor[fitted] = similar.floors[fitted]
    similar_pairs = Pairs(items, neighbors, {"similarities": similarities, "supports": supports})
    items, neighbors, overlaps, _ = nearest
    return similar_pairs, Pairs(items, neighbors, {"overlaps": overlaps})


@kernel
def _search_block(matrix: Matrix, search: Search, low: int, high: int, floors: Array) -> tuple[Offers, Offers]:
    size = len(matrix.labels)
    sums, others, totals = np.zeros(size), np.empty(size, np.uint32), np.empty(size)
    own_squares, other_squares = np.zeros(size), np.zeros(size)
    supports, forward, backward = (np.empty(size, np.int32), np.empty(size, np.float32), np.empty(size, np.float32))
    similar, overlapping = _no_offers(whole(0)), _no_offers(whole(0))
    similar_count = overlapping_count = whole(0)
    for row in range(low, high):
        accumulate(matrix, row, search.vectors, search.vectors, TALLY, sums)
        found = drain(matrix, row, TALLY * (search.min_support - 0.5), sums, others, totals)
        for at in range(found):
            support = np.floor(totals[at] / TALLY + 0.5)
            dot = totals[at] - TALLY * support
            supports[at] = support
            totals[at] = dot * support / (support + search.shrinkage) if dot > ZERO else 0.0
        if search.corated:
            accumulate(matrix, row, search.squares, search.ones, 0.0, own_squares)
            accumulate(matrix, row, search.ones, search.squares, 0.0, other_squares)
            for at in range(found):
                if totals[at] > 0:
                    totals[at] /= np.sqrt(own_squares[others[at]] * other_squares[others[at]])
            own_squares[:row] = other_squares[:row] = 0

        group, as_item, as_neighbor = search.groups[row], search.as_item[row], search.as_neighbor[row]
        for at in range(found):
            forward[at] = min(totals[at], 1.0) * (search.groups[others[at]] == group)
        similar, similar_count = _select(
            matrix.labels, row, others[:found], forward, forward, supports,
            floors[SIMILAR], search.limits[SIMILAR], similar, similar_count,
        )  # fmt: skip
        for at in range(found):
            forward[at] = supports[at] / (as_item * search.as_neighbor[others[at]] + OVERLAP_SHRINKAGE)
            backward[at] = supports[at] / (search.as_item[others[at]] * as_neighbor + OVERLAP_SHRINKAGE)
        overlapping, overlapping_count = _select(
            matrix.labels, row, others[:found], forward, backward, supports,
            floors[OVERLAPPING], search.limits[OVERLAPPING], overlapping, overlapping_count,
        )  # fmt: skip
    return _first(similar, similar_count), _first(overlapping, overlapping_count)


@kernel
def _select(
    labels: Array, row: int, others: Array, forward: Array, backward: Array, supports: Array,
    floors: Array, limit: int, offers: Offers, count: int,
) -> tuple[Offers, int]:  # fmt: skip
    """Add the row's best `limit` others to the offers, and the row itself to each list that it can enter."""
    if count + 2 * len(others) > len(offers[0]):
        larger = _no_offers(2 * (count + 2 * len(others)))
        for at in range(count):
            larger[0][at], larger[1][at], larger[2][at] = offers[0][at], offers[1][at], offers[2][at]
        offers = larger
    items, keys, payloads = offers
    kept = whole(0)
    # The previous row's floor is a good guess at this one's, and spares the heap most of its work.
    for guess in (np.float32(0.85) * floors[row - 1], LEAST):
        kept, floor = whole(0), max(guess, LEAST)
        for at in range(len(others)):
            if forward[at] >= floor:
                key = make_key(forward[at], labels[others[at]])
                kept = push(keys, payloads, count, kept, limit, key, supports[at])
                if kept == limit:
                    floor = floors[row] = score_of(keys[count])
        if kept == limit or guess <= LEAST:
            break
    items[count : count + kept] = labels[row]
    count += kept
    for at in range(len(others)):
        if backward[at] >= max(floors[others[at]], LEAST):
            items[count], payloads[count] = labels[others[at]], supports[at]
            keys[count] = make_key(backward[at], labels[row])
            count += 1
    return offers, count


@kernel
def _no_offers(capacity: int) -> Offers:
    return np.empty(capacity, np.int32), np.empty(capacity, np.uint64), np.empty(capacity, np.int32)


@kernel
def _first(offers: Offers, count: int) -> Offers:
    return offers[0][:count], offers[1][:count], offers[2][:count]
