"""Keeps clusters' ids and members from one build to the next, so that analysts can build on them."""

from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from itemcf_db.arrays import Array
from itemcf_db.model.adoption import NO_CLUSTER

LOYALTY = 1.25  # an item moves only to a centre that is this many times nearer than its own


@dataclass(frozen=True, kw_only=True)
class Earlier:
    """The clusters of the model being served."""

    clusters: Array
    """Each item's, or NO_CLUSTER."""
    used_ids: frozenset[int]
    """Those of its clusters, and any that the user has named."""
    has_same_settings: bool

    def fresh_ids(self, wanted: int) -> list[int]:
        return list(islice((number for number in count() if number not in self.used_ids), wanted))


def starting_centres(points: Array | sparse.csr_array, old: Array, wanted: int, seed: int) -> tuple[Array, Array]:
    """The ids of the largest old clusters, and their centres in this space. Points at random make up the number."""
    ids, sizes = np.unique(old[old != NO_CLUSTER], return_counts=True)
    kept = np.sort(ids[np.argsort(-sizes, kind="stable")[:wanted]])
    members = np.flatnonzero(np.isin(old, kept))
    added = np.random.default_rng(seed).choice(len(old), wanted - len(kept), replace=False)
    rows = np.concatenate([np.searchsorted(kept, old[members]), np.arange(len(kept), wanted)])
    means = sparse.csr_array(
        (1 / np.bincount(rows)[rows], (rows, np.concatenate([members, added]))), (wanted, len(old))
    )
    return kept, sparse.csr_array(means @ points).toarray()


def loyal(distances: Array, ids: Array, old: Array) -> Array:
    """Each point's cluster, given its distances from the centres that have these ids."""
    is_own = old[:, None] == ids
    return np.asarray(ids[np.where(is_own, distances / LOYALTY, distances).argmin(axis=1)])


def renumbered(found: Array, old: Array, earlier: Earlier) -> Array:
    """Clusters that were found afresh, each with the id of the old one that it shares most with."""
    known = old != NO_CLUSTER
    old_ids, places = np.unique(old[known], return_inverse=True)
    shared = np.zeros((found.max() + 1, len(old_ids)))
    np.add.at(shared, (found[known], places), 1)
    ids = np.full(len(shared), NO_CLUSTER)
    for new, match in zip(*linear_sum_assignment(shared, maximize=True), strict=True):
        if shared[new, match]:
            ids[new] = old_ids[match]
    ids[ids == NO_CLUSTER] = earlier.fresh_ids(int(np.count_nonzero(ids == NO_CLUSTER)))
    return np.asarray(ids[found])
