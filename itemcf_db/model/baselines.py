"""The baseline of a rating: global mean + user's bias + item's bias (Koren 2010)."""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array, Ratings
from itemcf_db.model.sums import as_matrix, item_sums, per_user

BIAS_DAMPING = 5  # also in sql/predictions/_user_terms.sql
BIAS_PASSES = 10


class Baselines(NamedTuple):
    item_bias: Array
    user_bias: Array
    user_mean: Array


def fit_baselines(ratings: Ratings, mean: float, *, fitted: Array, held_bias: Array) -> Baselines:
    """Alternates between items and users. An item that is not `fitted` keeps its `held_bias`."""
    rated = as_matrix(ratings, np.ones(len(ratings.items)))
    item_counts, item_totals = rated.sum(axis=0), item_sums(ratings, ratings.values)
    user_counts, user_totals = ratings.lengths, per_user(np.add, ratings, ratings.values)

    item_bias, user_bias = held_bias, np.zeros(len(user_counts))
    for _ in range(BIAS_PASSES):
        item_residuals = item_totals - item_counts * mean - user_bias @ rated
        item_bias = np.where(fitted, item_residuals / (item_counts + BIAS_DAMPING), held_bias)
        user_residuals = user_totals - user_counts * mean - rated @ item_bias
        user_bias = user_residuals / (user_counts + BIAS_DAMPING)
    return Baselines(item_bias, user_bias, user_totals / np.maximum(user_counts, 1))
