"""Finds what tends to follow each item."""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array, ItemStats, Pairs, Ratings, offsets
from itemcf_db.model import succession
from itemcf_db.model.executor import Executor
from itemcf_db.model.kernels.heaps import Shortlists
from itemcf_db.model.kernels.layout import Layout
from itemcf_db.model.kernels.offering import Lists
from itemcf_db.model.kernels.successors import STEP, Timeline, group_by_row, in_order, successors_block

COUNTING_COST = 4 * succession.WINDOW  # of one step, in the units of Executor.blocks
SORTING_COST = 30


class Successors(NamedTuple):
    pairs: Pairs
    """Of every pair that involves a fitted item."""
    floors: Array


def find_successors(
    likes: Ratings, layout: Layout, items: ItemStats, *, fitted: Array, executor: Executor
) -> Successors:
    """Rows are numbered as in the layout, where the fitted items come last."""
    size, labels = len(fitted), layout.matrix.labels
    floors = np.where(fitted, 0, items.next_floor)
    if not fitted.any() or likes.is_timeless:
        return Successors(Pairs.none("weights"), floors)

    steps = _steps(likes, layout.row_of, executor)
    row_counts = np.bincount(steps["row"], minlength=size)
    row_starts = offsets(row_counts)
    sizes = succession.sizes(items.ratings[labels])
    timeline = executor.share(Timeline(steps, row_starts, group_by_row(steps, row_starts), labels, *sizes))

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


def _steps(likes: Ratings, row_of: Array, executor: Executor) -> Array:
    """Blocks of users are sorted side by side, and their places then set end to end."""
    starts, blocks = likes.starts, executor.blocks(SORTING_COST * likes.lengths)
    spans = [slice(starts[low], starts[high]) for low, high in blocks]
    calls = (
        (starts[low : high + 1] - starts[low], row_of[likes.items[span]], likes.times[span])
        for (low, high), span in zip(blocks, spans, strict=True)
    )
    parts = [np.empty(0, STEP)]
    for (low, _), part in zip(blocks, executor.map(in_order, calls), strict=True):
        part["place"] += np.uint32(starts[low] + succession.WINDOW * low)
        parts.append(part)
    return np.concatenate(parts)
