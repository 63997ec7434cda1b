"""A 64-bit digest of each item's list, by which a build knows the stored lists that it need not write again."""

from hashlib import blake2b

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import Array, Pairs
from itemcf_db.store.connection import binary

NONE = 0
"""For a list that a refresh wrote, and for an item with no list."""


def of_ids(ids: pa.Array) -> Array:
    hashes = (blake2b(field, digest_size=8).digest() for field in binary.fields(ids).to_pylist())
    return np.frombuffer(b"".join(hashes), np.uint64)


def of_lists(pairs: Pairs, id_digests: Array) -> Array:
    """One for each item. A list's order follows from its members and values, so it need not count."""
    mixed = id_digests[pairs.neighbors]
    for column in pairs.values.values():
        mixed = _stirred(mixed + column.view(f"u{column.itemsize}"))
    sums = np.zeros(len(id_digests), np.uint64)
    np.add.at(sums, pairs.items, mixed)
    return sums.view(np.int64)


def _stirred(bits: Array) -> Array:
    """The last step of SplitMix64 (Steele et al. 2014)."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(bits ^ (bits >> np.uint64(31)))
