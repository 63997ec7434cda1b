"""Turns lists round, so that an audience finds the lists that name an item without reading them all."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Pairs


def reverse(lists: Sequence[Pairs], item_count: int) -> Pairs:
    """For each item, the owners of the lists that it is in, each once."""
    cells = np.concatenate([pairs.neighbors for pairs in lists]), np.concatenate([pairs.items for pairs in lists])
    named = sparse.csr_array((np.ones(len(cells[0]), np.bool_), cells), (item_count, item_count)).tocoo()
    return Pairs(named.row, named.col, {})
