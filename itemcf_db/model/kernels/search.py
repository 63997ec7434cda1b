"""One pass over a block of rows, which scores every pair twice: by cosine and by overlap.

The formulas are those of model/cosine.py and model/overlap.py, compiled as they stand.
"""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array
from itemcf_db.model import cosine, overlap
from itemcf_db.model.kernels.compiling import kernel, whole
from itemcf_db.model.kernels.heaps import Offers
from itemcf_db.model.kernels.layout import Matrix
from itemcf_db.model.kernels.offering import Lists, Scored, first_offers, room_for, select, with_room
from itemcf_db.model.kernels.products import Factors, accumulate, drain

# A dot product of unit vectors lies in [-1, 1]. Adding 4 per rater lets one sum carry the support too.
# With a second array of counts instead, a build of 10 million ratings takes 10% longer.
TALLY = 4.0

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


@kernel
def search_block(
    matrix: Matrix, search: Search, rows: tuple[int, int], similar: Lists, overlapping: Lists
) -> tuple[Offers, Offers]:
    """Offers to both kinds of list, from the pairs of rows[0] <= row < rows[1] with all earlier rows."""
    size = len(matrix.labels)
    sums, found = np.zeros(size), (np.empty(size, np.uint32), np.empty(size))
    supports, forward, backward = np.empty(size, np.int32), np.empty(size, np.float32), np.empty(size, np.float32)
    similar_offers, similar_count = room_for(whole(0)), whole(0)
    overlap_offers, overlap_count = room_for(whole(0)), whole(0)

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
        similar_offers = with_room(similar_offers, similar_count, 2 * count)
        scored = Scored(others, supports, forward, forward)
        similar_count = select(matrix.labels, row, scored, similar, similar_offers, similar_count)

        for at in range(count):
            forward[at] = _overlap(supports[at], search.size_as_item[row], search.size_as_neighbor[others[at]])
            backward[at] = _overlap(supports[at], search.size_as_item[others[at]], search.size_as_neighbor[row])
        overlap_offers = with_room(overlap_offers, overlap_count, 2 * count)
        scored = Scored(others, supports, forward, backward)
        overlap_count = select(matrix.labels, row, scored, overlapping, overlap_offers, overlap_count)

    return first_offers(similar_offers, similar_count), first_offers(overlap_offers, overlap_count)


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
