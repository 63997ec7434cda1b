"""Cuts each item's pairs down to its best few."""

import numpy as np

from itemcf_db.arrays import Array, Pairs
from itemcf_db.model.kernels.heaps import Offers, Shortlists, make_keys


def best_pairs(pairs: Pairs, limit: int | None, floors: Array) -> tuple[Pairs, Array]:
    """Each item's `limit` pairs of largest absolute score, in order; and `floors`, raised where a list is full."""
    counts = np.bincount(pairs.items, minlength=len(floors))
    lists = Shortlists(np.minimum(counts, limit or len(floors)), floors)
    keys = make_keys(np.abs(pairs.scores).astype(np.float32), pairs.neighbors.astype(np.int32))
    lists.offer(Offers(pairs.items.astype(np.int32), keys, np.arange(len(keys), dtype=np.int32)))
    is_full = counts >= (limit or np.inf)
    return pairs.take(lists.ranked().payloads), np.where(is_full, lists.floors, floors)
