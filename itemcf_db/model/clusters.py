"""k-means over items, and a place for the items that k-means did not see."""

import math
import warnings

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, Pairs, Ratings
from itemcf_db.model.shortlists import best_pairs
from itemcf_db.settings import Settings

DIMENSIONS = 24


def cluster_items(ratings: Ratings, implicit: bool, settings: Settings) -> tuple[Array, Array]:
    """Each item's cluster, numbered from the largest, and which items no sampled user had rated."""
    from sklearn.cluster import KMeans  # slow to import, and a refresh does without it
    from sklearn.exceptions import ConvergenceWarning

    users = len(ratings.lengths)
    sampled = min(users, settings.cluster_sample or users)
    chosen = np.sort(np.random.default_rng(settings.seed).choice(users, sampled, replace=False))
    shape = users, ratings.item_count
    sample = sparse.csr_array((ratings.values, ratings.items, ratings.starts.astype(np.int32)), shape)[chosen]
    vectors = sample.T.tocsr().astype(np.float32)
    seen = np.diff(vectors.indptr) > 0
    labels = np.zeros(ratings.item_count, np.int32)
    if not seen.any():
        return labels, ~seen
    if implicit or settings.cluster_space == "embedding":
        vectors.data[:] = 1

    count = settings.clusters or max(1, math.isqrt(sampled // 2))
    if settings.cluster_space == "embedding":
        points = _embed(vectors[seen], min(count, DIMENSIONS), settings.seed)
    else:
        points, seen = vectors, np.ones_like(seen)
    count = min(count, points.shape[0])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # twins leave clusters empty, which does no harm
        start = "k-means++" if settings.cluster_space == "embedding" else "random"
        found = KMeans(count, init=start, n_init=1, max_iter=100, random_state=settings.seed).fit_predict(points)
    labels[seen] = np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]
    return labels, ~seen


def adopt_clusters(labels: Array, homeless: Array, overlapping: Pairs) -> None:
    """Put each homeless item in the cluster that it overlaps most."""
    voters = overlapping.take(homeless[overlapping.items] & ~homeless[overlapping.neighbors])
    if len(voters.items):
        votes = sparse.csr_array((voters.values["overlaps"] ** 2, (voters.items, labels[voters.neighbors]))).tocoo()
        winners = best_pairs(Pairs(votes.row, votes.col, {"votes": votes.data}), "votes", 1, np.zeros(len(labels)))
        labels[winners.items] = winners.neighbors


def _embed(vectors: sparse.csr_array, dimensions: int, seed: int) -> Array:
    """Who rated an item, as a short unit vector: direction, which is taste, without length, which is fame."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    damped = vectors @ sparse.diags_array(1 / np.sqrt(np.maximum(vectors.sum(axis=0), 1)))
    damped = sparse.diags_array(vectors.sum(axis=1) ** -0.25) @ damped
    factors, _, _ = randomized_svd(damped, min(dimensions, *damped.shape), n_iter=3, random_state=seed)
    return np.asarray(normalize(factors))
