"""Finds each item's most similar items and its most overlapping ones, in one pass over the pairs."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array, ItemStats, Pairs
from itemcf_db.model import overlap
from itemcf_db.model.executor import Executor
from itemcf_db.model.kernels.heaps import Shortlists
from itemcf_db.model.kernels.layout import Layout
from itemcf_db.model.kernels.offering import Lists
from itemcf_db.model.kernels.search import Search, search_block
from itemcf_db.settings import Settings

SCORING_COST = 4  # of one pair, where counting one common rater costs 1


class Neighbors(NamedTuple):
    similar: Pairs
    """Of every pair that involves a fitted item."""
    similarity_floors: Array
    overlapping: Pairs
    """Of the fitted items."""


def find_neighbors(
    layout: Layout, vectors: Array, items: ItemStats, *, fitted: Array, settings: Settings, executor: Executor
) -> Neighbors:
    """`vectors` has a value per entry of the layout, in which the fitted items come last."""
    labels, size, fitted_count = layout.matrix.labels, len(fitted), int(fitted.sum())
    most_similar = min(settings.stored_neighbors or size, size)
    most_overlapping = min(settings.weight_neighbors, size)

    similar_room = np.where(fitted, most_similar, min(most_similar, fitted_count))
    similar = Shortlists(np.minimum(similar_room, layout.reach), np.where(fitted, 0, items.similarity_floor))
    overlapping = Shortlists(np.minimum(fitted * most_overlapping, layout.reach), np.where(fitted, 0, np.inf))

    matrix, search = executor.share(layout.matrix), executor.share(_search(layout, vectors, items, settings))
    # Each block is told the floors so far, so that it sends back only what can still enter a list.
    calls = (
        (
            matrix,
            search,
            rows,
            Lists(most_similar, similar.floors[labels]),
            Lists(most_overlapping, overlapping.floors[labels]),
        )
        for rows in _blocks(layout, size - fitted_count, executor)
    )
    for similar_offers, overlapping_offers in executor.map(search_block, calls):
        similar.offer(similar_offers)
        overlapping.offer(overlapping_offers)

    with ThreadPoolExecutor(2) as sorters:
        nearest, widest = sorters.map(Shortlists.ranked, (similar, overlapping))
    return Neighbors(
        Pairs(nearest.items, nearest.neighbors, {"similarities": nearest.scores, "supports": nearest.payloads}),
        similar.floors if settings.stored_neighbors else np.zeros(size),
        Pairs(widest.items, widest.neighbors, {"overlaps": widest.scores}),
    )


def _search(layout: Layout, vectors: Array, items: ItemStats, settings: Settings) -> Search:
    labels = layout.matrix.labels
    corated = vectors if settings.norms == "corated" else vectors[:0]
    size_as_item, size_as_neighbor = overlap.sizes(items.ratings[labels])
    return Search(
        vectors=vectors,
        squares=corated**2,
        ones=np.ones_like(corated),
        groups=items.cluster_id[labels] if settings.within_cluster else np.zeros(len(labels), np.int32),
        size_as_item=size_as_item,
        size_as_neighbor=size_as_neighbor,
        shrinkage=float(settings.shrinkage),
        min_support=settings.min_support,
    )


def _blocks(layout: Layout, first_row: int, executor: Executor) -> list[tuple[int, int]]:
    counting = layout.matrix.costs
    pairs = np.minimum(counting, np.arange(len(counting)))
    costs = (counting + SCORING_COST * pairs)[first_row:]
    return [(first_row + low, first_row + high) for low, high in executor.blocks(costs)]
