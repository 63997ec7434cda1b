"""The line that turns a neighbour's rating into its vote: intercept + slope * rating."""

import numpy as np

from itemcf_db.arrays import Array, ItemStats, Pairs, Ratings
from itemcf_db.model.executor import Executor
from itemcf_db.model.matrix import Arranged


def add_vote_lines(
    executor: Executor, arranged: Arranged, ratings: Ratings, pairs: Pairs, stats: ItemStats, estimator: str
) -> None:
    if estimator == "offset":
        pairs.values["intercepts"] = (-stats.center).astype(np.float32)[pairs.neighbors]
    elif estimator == "regression":
        pairs.values.update(_least_squares(executor, arranged, ratings, pairs))


def _least_squares(executor: Executor, arranged: Arranged, ratings: Ratings, pairs: Pairs) -> dict[str, Array]:
    """Regress the item's rating on the neighbour's, over their common raters (Sarwar et al. 2001)."""
    item_rows, neighbor_rows = arranged.row_of[pairs.items], arranged.row_of[pairs.neighbors]
    rows, columns = np.maximum(item_rows, neighbor_rows), np.minimum(item_rows, neighbor_rows)
    matrix = executor.share(arranged.matrix)
    powers = [executor.share(arranged.values(ratings.values**power)) for power in range(3)]

    def mean(left: int, right: int) -> Array:
        sums = np.empty(len(rows))
        shared = (matrix, powers[left], powers[right])
        requests = np.arange(len(rows)), np.ones(len(rows), np.int64)
        for batch, products in arranged.products(executor, shared, rows, columns, *requests):
            sums[batch] = products
        return np.divide(sums, pairs.values["supports"], out=sums)

    neighbor_is_row = neighbor_rows > item_rows
    of_row, of_column = mean(1, 0), mean(0, 1)
    x, y = np.where(neighbor_is_row, of_row, of_column), np.where(neighbor_is_row, of_column, of_row)
    x_squared = np.where(neighbor_is_row, mean(2, 0), mean(0, 2))
    variance = x_squared - x * x
    # Where the common raters all gave the neighbour one rating, only the gap between the means is known.
    slopes = np.divide(mean(1, 1) - x * y, variance, out=np.ones(len(x)), where=variance > 1e-10 * x_squared)
    return {"intercepts": (y - slopes * x).astype(np.float32), "slopes": slopes.astype(np.float32)}
