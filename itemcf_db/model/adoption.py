"""A cluster for each item that k-means did not see."""

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, Pairs
from itemcf_db.model.shortlists import best_pairs

NO_CLUSTER = -1


def adopt(clusters: Array, overlapping: Pairs) -> Array:
    """`clusters`, with each homeless item in the cluster that it overlaps most, or else in the largest."""
    homeless = clusters == NO_CLUSTER
    adopted = np.where(homeless, np.bincount(clusters[~homeless], minlength=1).argmax(), clusters).astype(np.int32)
    voters = overlapping.take(homeless[overlapping.items] & ~homeless[overlapping.neighbors])
    if len(voters):
        votes = sparse.csr_array((voters.scores**2, (voters.items, clusters[voters.neighbors]))).tocoo()
        winners, _ = best_pairs(Pairs(votes.row, votes.col, {"votes": votes.data}), 1, np.zeros(len(clusters)))
        adopted[winners.items] = winners.neighbors
    return adopted
