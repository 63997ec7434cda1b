"""Finds what tends to follow each item."""

from itertools import starmap
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import NO_TIME, Array, ItemStats, Pairs, Ratings, Scale
from itemcf_db.model import succession
from itemcf_db.model.executor import Executor
from itemcf_db.model.kernels.heaps import Shortlists
from itemcf_db.model.kernels.layout import Layout
from itemcf_db.model.kernels.offering import Lists
from itemcf_db.model.kernels.successors import STEP, Timeline, group_by_row, in_order, successors_block
from itemcf_db.model.scale import preferences

COUNTING_COST = 4 * succession.WINDOW  # of one step, in the units of Executor.blocks
SORTING_COST = 30


class Successors(NamedTuple):
    pairs: Pairs
    """Of every pair that involves a fitted item."""
    floors: Array


def find_successors(
    ratings: Ratings, scale: Scale, layout: Layout, items: ItemStats, *, fitted: Array, executor: Executor
) -> Successors:
    """Only likes are steps. Rows are numbered as in the layout, where the fitted items come last."""
    size, labels = len(fitted), layout.matrix.labels
    floors = np.where(fitted, 0, items.next_floor)
    if not fitted.any() or ratings.is_timeless:
        return Successors(Pairs.none(weights=np.float32), floors)

    steps = _steps(ratings, scale, layout.row_of, executor)
    row_starts, steps_by_row = group_by_row(steps, size)
    row_counts = np.diff(row_starts)
    sizes = succession.sizes(items.ratings[labels])
    timeline = executor.share(Timeline(steps, row_starts, steps_by_row, labels, *sizes))

    lists = Shortlists(np.where(row_counts[layout.row_of] > 0, succession.STORED, 0), floors)
    first = size - int(fitted.sum())
    calls = (
        (timeline, (first + low, first + high), Lists(succession.STORED, lists.floors[labels]))
        for low, high in executor.blocks(COUNTING_COST * row_counts[first:])
    )
    for offers in executor.map(successors_block, calls):
        lists.offer(offers)
    best = lists.ranked()
    return Successors(Pairs(best.items, best.neighbors, {"weights": best.scores}), lists.floors)


def _steps(ratings: Ratings, scale: Scale, row_of: Array, executor: Executor) -> Array:
    """Blocks of users are sorted side by side, and their places then set end to end."""
    starts, blocks = ratings.starts, executor.blocks(SORTING_COST * ratings.lengths)

    def arguments(low: int, high: int) -> tuple[Array, Array, Array]:
        span = slice(starts[low], starts[high])
        times = np.where(preferences(ratings.values[span], scale) > 0, ratings.times[span], NO_TIME)
        return starts[low : high + 1] - starts[low], row_of[ratings.items[span]], times

    steps, count = np.empty(len(ratings.items), STEP), 0
    for (low, _), part in zip(blocks, executor.map(in_order, starmap(arguments, blocks)), strict=True):
        part["place"] += np.uint32(starts[low] + succession.WINDOW * low)
        steps[count : count + len(part)] = part
        count += len(part)
    return steps[:count]
