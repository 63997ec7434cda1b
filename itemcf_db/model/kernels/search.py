"""One pass over a block of rows, which scores every pair twice: by cosine and by overlap.

The formulas are those of model/cosine.py and model/overlap.py, compiled as they stand.
"""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array
from itemcf_db.model import cosine, overlap
from itemcf_db.model.kernels.compiling import kernel, whole
from itemcf_db.model.kernels.heaps import Offers, make_key, push, score_of
from itemcf_db.model.kernels.layout import Matrix
from itemcf_db.model.kernels.products import Factors, accumulate, drain

# A dot product of unit vectors lies in [-1, 1]. Adding 4 per rater lets one sum carry the support too.
# Against a second array of counts, that earns TALLY.
TALLY = 4.0
LEAST = np.float32(1e-30)

_similarity = kernel(cosine.similarity)
_overlap = kernel(overlap.overlap)


class Search(NamedTuple):
    """What all blocks share."""

    # One value per entry
    vectors: Array
    squares: Array  # these two are empty unless the norms are over common raters
    ones: Array
    # One value per row
    groups: Array  # similar items must be of one group
    size_as_item: Array
    size_as_neighbor: Array
    shrinkage: float
    min_support: int


class Lists(NamedTuple):
    """One kind of list."""

    length: int
    floors: Array  # per row, the least score that can still enter


class _Scored(NamedTuple):
    """One row's pairs with the rows before it."""

    others: Array
    supports: Array
    forward: Array  # the other's score in the row's list
    backward: Array  # the row's score in the other's list


@kernel
def search_block(
    matrix: Matrix, search: Search, rows: tuple[int, int], similar: Lists, overlapping: Lists
) -> tuple[Offers, Offers]:
    """Offers to both kinds of list, from the pairs of rows[0] <= row < rows[1] with all earlier rows."""
    size = len(matrix.labels)
    sums, found = np.zeros(size), (np.empty(size, np.uint32), np.empty(size))
    supports, forward, backward = np.empty(size, np.int32), np.empty(size, np.float32), np.empty(size, np.float32)
    similar_offers, similar_count = _room_for(whole(0)), whole(0)
    overlap_offers, overlap_count = _room_for(whole(0)), whole(0)

    for row in range(rows[0], rows[1]):
        accumulate(matrix, row, Factors(search.vectors, search.vectors), TALLY, sums)
        count = drain(matrix, row, TALLY * (search.min_support - 0.5), sums, found)
        others, dots = found[0][:count], found[1][:count]
        for at in range(count):
            support = np.floor(dots[at] / TALLY + 0.5)
            supports[at] = support
            dots[at] -= TALLY * support
        if len(search.squares):
            _divide_by_corated_norms(matrix, search, row, others, dots, sums)

        for at in range(count):
            forward[at] = _similarity(dots[at], supports[at], search.shrinkage)
        for at in range(count):
            if search.groups[others[at]] != search.groups[row]:
                forward[at] = 0
        similar_offers = _with_room(similar_offers, similar_count, 2 * count)
        scored = _Scored(others, supports, forward, forward)
        similar_count = _select(matrix.labels, row, scored, similar, similar_offers, similar_count)

        for at in range(count):
            forward[at] = _overlap(supports[at], search.size_as_item[row], search.size_as_neighbor[others[at]])
            backward[at] = _overlap(supports[at], search.size_as_item[others[at]], search.size_as_neighbor[row])
        overlap_offers = _with_room(overlap_offers, overlap_count, 2 * count)
        scored = _Scored(others, supports, forward, backward)
        overlap_count = _select(matrix.labels, row, scored, overlapping, overlap_offers, overlap_count)

    return _first(similar_offers, similar_count), _first(overlap_offers, overlap_count)


@kernel
def _divide_by_corated_norms(matrix: Matrix, search: Search, row: int, others: Array, dots: Array, sums: Array) -> None:
    """Once for the row's norm over the common raters, and once for the other's."""
    for at in range(len(others)):
        if dots[at] <= cosine.ROUNDING:
            dots[at] = 0
    for factors in (Factors(search.squares, search.ones), Factors(search.ones, search.squares)):
        accumulate(matrix, row, factors, 0.0, sums)
        for at in range(len(others)):
            if dots[at] > 0:
                dots[at] /= np.sqrt(sums[others[at]])
        sums[:row] = 0


@kernel
def _select(labels: Array, row: int, scored: _Scored, lists: Lists, offers: Offers, count: int) -> int:
    """Offer the row its best others, and offer it to each list that it can enter. Returns the new count of offers."""
    others, supports, forward, backward = scored
    items, keys, payloads = offers
    floors = lists.floors

    end = count + min(lists.length, len(others))
    best_keys, best_payloads = keys[count:end], payloads[count:end]
    kept, floor = whole(0), LEAST
    for at in range(len(others)):
        if forward[at] >= floor:
            kept = push(best_keys, best_payloads, kept, make_key(forward[at], labels[others[at]]), supports[at])
            if kept == lists.length:
                floor = floors[row] = score_of(best_keys[0])
    items[count : count + kept] = labels[row]
    count += kept

    for at in range(len(others)):
        if backward[at] >= max(floors[others[at]], LEAST):
            items[count], payloads[count] = labels[others[at]], supports[at]
            keys[count] = make_key(backward[at], labels[row])
            count += 1
    return count


@kernel
def _room_for(capacity: int) -> Offers:
    return Offers(np.empty(capacity, np.int32), np.empty(capacity, np.uint64), np.empty(capacity, np.int32))


@kernel
def _with_room(offers: Offers, count: int, more: int) -> Offers:
    if count + more <= len(offers.items):
        return offers
    larger = _room_for(2 * (count + more))
    for at in range(count):
        larger.items[at], larger.keys[at], larger.payloads[at] = offers.items[at], offers.keys[at], offers.payloads[at]
    return larger


@kernel
def _first(offers: Offers, count: int) -> Offers:
    return Offers(offers.items[:count], offers.keys[:count], offers.payloads[:count])
