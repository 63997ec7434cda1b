"""The ratings as a SciPy matrix, and sums over it."""

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, Ratings


def as_matrix(ratings: Ratings, values: Array) -> sparse.csr_array:
    """Users x items, with one of `values` per rating. Nothing large is copied."""
    shape = len(ratings.lengths), ratings.item_count
    return sparse.csr_array((values, ratings.items, ratings.starts.astype(np.int32)), shape)


def item_sums(ratings: Ratings, values: Array) -> Array:
    """np.bincount(items, values), without its 64-bit copy of the items."""
    return np.asarray(np.ones(len(ratings.lengths), values.dtype) @ as_matrix(ratings, values))


def item_counts(ratings: Ratings) -> Array:
    return item_sums(ratings, np.ones(len(ratings.items), np.int32))


def per_user(combine: np.ufunc, ratings: Ratings, values: Array) -> Array:
    """Each user's sum, minimum or maximum of `values`; 0 for a user with no ratings."""
    has_ratings = ratings.lengths > 0
    result = np.zeros(len(has_ratings))
    result[has_ratings] = combine.reduceat(values, ratings.starts[:-1][has_ratings])
    return result
