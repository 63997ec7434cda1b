"""A 64-bit digest of each list and each row of stats, by which a build knows what it need not write again."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import Array, Pairs, stirred
from itemcf_db.store.connection import binary

NONE = 0
"""For a row that a refresh wrote, and for an item with no list."""


def of_ids(ids: pa.Array) -> Array:
    hashes = (blake2b(field, digest_size=8).digest() for field in binary.fields(ids).to_pylist())
    return np.frombuffer(b"".join(hashes), np.uint64)


def of_lists(pairs: Pairs, id_digests: Array) -> Array:
    """One for each item. A list's order follows from its members and values, so it need not count."""
    sums = np.zeros(len(id_digests), np.uint64)
    np.add.at(sums, pairs.items, _mixed(id_digests[pairs.neighbors], pairs.values.values()))
    return sums.view(np.int64)


def of_rows(columns: list[Array]) -> Array:
    return _mixed(np.ones(len(columns[0]), np.uint64), columns).view(np.int64)


def _mixed(bits: Array, columns: Iterable[Array]) -> Array:
    for column in columns:
        bits = stirred(bits + column.view(f"u{column.itemsize}"))
    return bits
