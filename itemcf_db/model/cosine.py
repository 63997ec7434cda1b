"""The similarity of two items: the cosine of their centred ratings, shrunk where few users rated both."""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array, Ratings, Scale
from itemcf_db.model.baselines import Baselines
from itemcf_db.model.scale import is_unrated
from itemcf_db.model.sums import item_counts, item_sums

ROUNDING = 1e-7  # a dot product of unit vectors below this is rounding error


class Centres(NamedTuple):
    """A rating's centre is its user's plus its item's."""

    users: Array
    items: Array


def similarity(dot: float, support: int, shrinkage: float) -> float:
    """`dot` is the product of two items' unit vectors, which is their cosine. Only a positive one counts."""
    return min(dot * support / (support + shrinkage), 1.0) if dot > ROUNDING else 0.0


def centres(ratings: Ratings, baselines: Baselines, scale: Scale, centering: str) -> Centres:
    no_users, no_items = np.zeros(len(ratings.lengths)), np.zeros(ratings.item_count)
    if scale.feedback == "implicit" or centering == "none":
        return Centres(no_users, no_items)
    if centering == "user":
        return Centres(baselines.user_mean, no_items)
    if centering == "item":
        return Centres(no_users, item_sums(ratings, ratings.values) / np.maximum(item_counts(ratings), 1))
    return Centres(scale.global_mean + baselines.user_bias, baselines.item_bias)


def unit_vectors(ratings: Ratings, centre: Centres, scale: Scale, *, least_norms: Array) -> tuple[Array, Array]:
    """Each rating less its centre, over its item's norm; and the norms.

    A refresh sees only some raters of the items that it holds, so it gives their stored norms as `least_norms`.
    """
    vectors = _centred(ratings, centre, scale)
    norms = np.maximum(np.sqrt(item_sums(ratings, vectors**2)), least_norms)
    vectors /= np.where(norms > 0, norms, 1)[ratings.items]
    return vectors, norms


def _centred(ratings: Ratings, centre: Centres, scale: Scale) -> Array:
    if scale.feedback == "implicit":
        return (ratings.values > 0).astype(np.float64)
    centred: Array = ratings.values - np.repeat(centre.users, ratings.lengths)
    centred -= centre.items[ratings.items]
    # Rounding error in an all-equal vector must not be blown up to unit length.
    centred[np.abs(centred) <= 1e-11 * max(abs(scale.low), abs(scale.high))] = 0
    centred[is_unrated(ratings.values, scale)] = 0
    return centred
