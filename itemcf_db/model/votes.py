"""The line that turns a neighbour's rating into its vote: intercept + slope * rating."""

from dataclasses import replace

import numpy as np

from itemcf_db.arrays import Array, Pairs, Ratings
from itemcf_db.model.executor import Executor
from itemcf_db.model.gram import Gram
from itemcf_db.model.kernels.layout import Layout
from itemcf_db.model.kernels.products import Requests


def with_offsets(similar: Pairs, item_centres: Array) -> Pairs:
    intercepts = (-item_centres).astype(np.float32)[similar.neighbors]
    return replace(similar, values=similar.values | {"intercepts": intercepts})


def with_least_squares(similar: Pairs, ratings: Ratings, layout: Layout, executor: Executor) -> Pairs:
    """Regress the item's rating y on the neighbour's x, over their common raters (Sarwar et al. 2001)."""
    item_rows, neighbor_rows = layout.row_of[similar.items], layout.row_of[similar.neighbors]
    later, earlier = np.maximum(item_rows, neighbor_rows), np.minimum(item_rows, neighbor_rows)
    requests = Requests(later, np.arange(len(similar)), np.ones(len(similar), np.int64))
    powers = [layout.values(ratings.values**power, exact=True) for power in range(3)]

    def mean(later_power: int, earlier_power: int) -> Array:
        gram = Gram.of(layout, powers[later_power], powers[earlier_power], executor)
        return np.asarray(gram.cells(earlier, requests, np.float64) / similar.values["supports"])

    neighbor_is_later = neighbor_rows > item_rows
    of_later, of_earlier = mean(1, 0), mean(0, 1)
    x = np.where(neighbor_is_later, of_later, of_earlier)
    y = np.where(neighbor_is_later, of_earlier, of_later)
    x_squared = np.where(neighbor_is_later, mean(2, 0), mean(0, 2))
    variance = x_squared - x * x
    # Where the common raters all gave the neighbour one rating, only the gap between the means is known.
    slopes = np.divide(mean(1, 1) - x * y, variance, out=np.ones(len(x)), where=variance > 1e-10 * x_squared)
    lines = {"intercepts": (y - slopes * x).astype(np.float32), "slopes": slopes.astype(np.float32)}
    return replace(similar, values=similar.values | lines)
