"""Arranges the events that were read as the model takes them."""

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, Orders, Ratings, no_times, offsets
from itemcf_db.store.connection import binary
from itemcf_db.store.events.reading import NO_BASKET, EventLog, basket_keys
from itemcf_db.store.ratings.reading import Snapshot

ROUNDING = 1e-9  # as when 0.1 and 0.2 are bought, and 0.3 given back


def as_orders(taken: EventLog, snapshot: Snapshot, *, has_purchases: bool) -> Orders:
    """Numbered as in the snapshot. An item that it lacks is so new that it belongs to the next refresh."""
    item_count = len(snapshot.item_ids)
    items = binary.places(taken.item_ids, snapshot.item_ids)[taken.items]
    users = np.append(binary.places(taken.user_ids, snapshot.user_ids), -1)[taken.users]

    known = np.flatnonzero((items >= 0) & (users >= 0) & (taken.amounts > 0))
    known = known[np.argsort(users[known], kind="stable")]
    starts = offsets(np.bincount(users[known], minlength=len(snapshot.user_ids)))
    purchases = Ratings(starts, items[known], np.broadcast_to(1.0, len(known)), taken.times[known], item_count)

    in_basket = (items >= 0) & (taken.baskets != NO_BASKET)
    keys = basket_keys(taken.baskets, taken.users)
    baskets = _baskets(keys[in_basket], items[in_basket], taken.amounts[in_basket], item_count)
    return Orders(purchases=purchases, baskets=baskets, has_purchases=has_purchases)


def _baskets(keys: Array, items: Array, amounts: Array, item_count: int) -> Ratings:
    """Each item once, unless all of it was given back."""
    distinct, baskets = np.unique(keys, return_inverse=True)
    held = sparse.csr_array((amounts, (baskets, items)), (len(distinct), item_count)) > ROUNDING
    ones = np.broadcast_to(1.0, held.nnz)
    return Ratings(held.indptr.astype(np.int64), held.indices.astype(np.int32), ones, no_times(held.nnz), item_count)
