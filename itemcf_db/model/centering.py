"""Baselines (Koren 2010), and the centred, unit-length item vectors that the cosine is taken over."""

import numpy as np

from itemcf_db.arrays import Array, ItemStats, Ratings, Scale, UserStats
from itemcf_db.model.compiled import kernel

BIAS_DAMPING = 5  # also in sql/_user_terms.sql
BIAS_PASSES = 10


def fit_baselines(ratings: Ratings, scale: Scale, stats: ItemStats, fitted: Array) -> UserStats:
    """Fit the `fitted` items' biases, holding the rest, and then every user's."""
    users = UserStats(ratings.lengths.astype(np.int32), *np.zeros((2, len(ratings.lengths))))
    _alternate(
        ratings.starts, ratings.items, ratings.values, scale.global_mean,
        stats.ratings, fitted, stats.bias, users.mean, users.bias,
    )  # fmt: skip
    return users


def unit_vectors(
    ratings: Ratings, scale: Scale, centering: str, stats: ItemStats, users: UserStats, fitted: Array
) -> Array:
    """Each rating less its centre, over its item's norm. Updates the `fitted` items' centres and norms."""
    values = ratings.values
    user_centers = np.zeros(len(users.mean))
    if scale.feedback == "implicit":
        values, centering = np.ones(len(values)), "none"
    if centering == "baseline":
        user_centers = scale.global_mean + users.bias
        stats.center[fitted] = stats.bias[fitted]
    elif centering == "user":
        user_centers = users.mean
    elif centering == "item":
        totals = item_sums(ratings.items, values, ratings.item_count)
        stats.center[fitted] = totals[fitted] / np.maximum(stats.ratings[fitted], 1)
    rounding = 1e-11 * max(abs(scale.low), abs(scale.high)) * (centering != "none")
    return _normalise(ratings.starts, ratings.items, values, user_centers, stats.center, rounding, fitted, stats.norm)


@kernel
def item_sums(items: Array, values: Array, item_count: int) -> Array:
    """np.bincount, without its 64-bit copy of the items."""
    sums = np.zeros(item_count)
    for entry in range(len(items)):
        sums[np.uint32(items[entry])] += values[entry]
    return sums


@kernel
def count_items(items: Array, item_count: int) -> Array:
    counts = np.zeros(item_count, np.int64)
    for item in items:
        counts[np.uint32(item)] += 1
    return counts


@kernel
def _alternate(
    starts: Array, items: Array, values: Array, mean: float,
    counts: Array, fitted: Array, item_bias: Array, user_mean: Array, user_bias: Array,
) -> None:  # fmt: skip
    totals = item_sums(items, values, len(counts))
    for user in range(len(user_mean)):
        user_mean[user] = values[starts[user] : starts[user + 1]].sum() / max(starts[user + 1] - starts[user], 1)
    raters_bias = np.zeros(len(counts))
    for _ in range(BIAS_PASSES):
        for item in range(len(counts)):
            if fitted[item]:
                residual = totals[item] - counts[item] * mean - raters_bias[item]
                item_bias[item] = residual / (counts[item] + BIAS_DAMPING)
            raters_bias[item] = 0
        for user in range(len(user_mean)):
            rated = items[starts[user] : starts[user + 1]]
            residual = (user_mean[user] - mean) * len(rated)
            for item in rated:
                residual -= item_bias[np.uint32(item)]
            bias = user_bias[user] = residual / (len(rated) + BIAS_DAMPING)
            for item in rated:
                raters_bias[np.uint32(item)] += bias


@kernel
def _normalise(
    starts: Array, items: Array, values: Array, user_centers: Array, item_centers: Array,
    rounding: float, fitted: Array, norms: Array,
) -> Array:  # fmt: skip
    vectors = np.empty(len(values))
    squares = np.zeros(len(norms))
    for user in range(len(user_centers)):
        for entry in range(starts[user], starts[user + 1]):
            item = np.uint32(items[entry])
            centred = values[entry] - user_centers[user] - item_centers[item]
            # Rounding error in an all-equal vector must not be blown up to unit length.
            vectors[entry] = centred if abs(centred) > rounding else 0.0
            squares[item] += vectors[entry] ** 2
    inverse = np.zeros(len(norms))
    for place in range(len(norms)):
        if fitted[place]:
            norms[place] = np.sqrt(squares[place])
        # In a refresh a held norm may lag behind the ratings. It can be no less than the part in view.
        norm = max(norms[place], np.sqrt(squares[place]))
        inverse[place] = 1 / norm if norm > 0 else 0.0
    for entry in range(len(values)):
        vectors[entry] *= inverse[np.uint32(items[entry])]
    return vectors
