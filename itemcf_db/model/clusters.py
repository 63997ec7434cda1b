"""k-means over items."""

import math
import threading
import warnings

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import ThreadpoolController

from itemcf_db.arrays import Array, Ratings, Scale
from itemcf_db.model import steadiness
from itemcf_db.model.adoption import NO_CLUSTER
from itemcf_db.model.steadiness import Earlier
from itemcf_db.model.sums import as_matrix
from itemcf_db.settings import Settings

DIMENSIONS = 24
MOSTLY_KNOWN = 0.5  # of the items, for the last clusters to be a good start
_THREAD_POOLS = ThreadpoolController()
_ONE_AT_A_TIME = threading.Lock()  # the limit on BLAS's threads is the whole process's


def cluster_items(ratings: Ratings, scale: Scale, settings: Settings, earlier: Earlier | None = None) -> Array:
    """Each item's cluster; NO_CLUSTER for a new item that no sampled user had rated."""
    users = len(ratings.lengths)
    sampled = min(users, settings.cluster_sample or users)
    chosen = np.sort(np.random.default_rng(settings.seed).choice(users, sampled, replace=False))
    vectors = as_matrix(ratings, ratings.values)[chosen].T.tocsr().astype(np.float32)
    seen = np.diff(vectors.indptr) > 0
    labels = np.full(ratings.item_count, NO_CLUSTER, np.int32)
    if not seen.any():
        return labels
    if scale.feedback == "implicit" or settings.cluster_space == "embedding":
        vectors.data[:] = 1

    count = settings.clusters or max(1, math.isqrt(sampled // 2))
    # On one thread the sums come in one order, so the clusters are the same on any machine. OpenMP's threads
    # would also hang a forked child.
    with _ONE_AT_A_TIME, _THREAD_POOLS.limit(limits=1):
        if settings.cluster_space == "ratings":
            points, seen, start = vectors, np.ones_like(seen), "random"
        else:
            points, start = _embed(vectors[seen], min(count, DIMENSIONS), settings.seed), "k-means++"
        count = min(count, points.shape[0])
        if earlier and earlier.has_same_settings and np.mean(earlier.clusters[seen] != NO_CLUSTER) >= MOSTLY_KNOWN:
            labels[seen] = _carried_on(points, count, earlier, old=earlier.clusters[seen], seed=settings.seed)
            return np.where(~seen & np.isin(earlier.clusters, labels), earlier.clusters, labels).astype(np.int32)
        labels[seen] = _afresh(points, count, start=start, seed=settings.seed)
    if earlier:
        labels[seen] = steadiness.renumbered(labels[seen], earlier.clusters[seen], earlier)
    return labels


def _afresh(points: Array | sparse.csr_array, count: int, *, start: str, seed: int) -> Array:
    """Numbered from the largest."""
    found = _k_means(points, count, start, seed).labels_
    largest_first = np.argsort(-np.bincount(found), kind="stable")
    return np.asarray(np.argsort(largest_first)[found], np.int32)


def _carried_on(points: Array | sparse.csr_array, count: int, earlier: Earlier, *, old: Array, seed: int) -> Array:
    kept, centres = steadiness.starting_centres(points, old, count, seed)
    ids = np.array([*kept, *earlier.fresh_ids(count - len(kept))])
    return steadiness.loyal(_k_means(points, count, centres, seed).transform(points), ids, old)


def _k_means(points: Array | sparse.csr_array, count: int, start: str | Array, seed: int) -> KMeans:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # twins leave clusters empty, which does no harm
        return KMeans(count, init=start, n_init=1, max_iter=100, random_state=seed).fit(points)


def _embed(vectors: sparse.csr_array, dimensions: int, seed: int) -> Array:
    """Who rated an item, as a short unit vector: direction, which is taste, without length, which is fame."""
    damped = vectors @ sparse.diags_array(1 / np.sqrt(np.maximum(vectors.sum(axis=0), 1)))
    damped = sparse.diags_array(vectors.sum(axis=1) ** -0.25) @ damped
    factors, _, _ = randomized_svd(damped, min(dimensions, *damped.shape), n_iter=3, random_state=seed)
    return np.asarray(normalize(factors))
