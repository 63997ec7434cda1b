"""Takes changes back out of ratings that were read after them.

A change that commits between the reading of the log and of the ratings stays in the log. Were it in the ratings too,
the next refresh would count it in its item's trend a second time.
"""

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import Ratings, offsets
from itemcf_db.store.connection import binary
from itemcf_db.store.ratings.changes import Change
from itemcf_db.store.ratings.reading import Snapshot
from itemcf_db.store.schema.shape import Shape


def rewound(snapshot: Snapshot, late: list[Change], shape: Shape) -> Snapshot:
    """The ratings as they were before `late`, which holds the first such change of each pair."""
    if not late:
        return snapshot
    ratings, item_count = snapshot.ratings, len(snapshot.item_ids)
    writers = binary.to_arrow([change.user_id for change in late], shape.user_type)
    user_ids = pa.concat_arrays([snapshot.user_ids, writers]).unique()
    users = binary.places(writers, user_ids).astype(np.int64)
    items = binary.places(binary.to_arrow([change.item_id for change in late], shape.item_type), snapshot.item_ids)
    values = np.array([change.old_rating for change in late])
    times = binary.unpack_numbers([change.old_time for change in late], np.int64)

    kept = ratings.where(~np.isin(ratings.pairs, (users * item_count + items)[items >= 0]))
    existed = (items >= 0) & ~np.isnan(values)
    before = Ratings.from_triples(
        np.concatenate([kept.users, users[existed]]),
        np.concatenate([kept.items, items[existed]]),
        np.concatenate([kept.values, values[existed]]),
        item_count,
        np.concatenate([kept.times, times[existed]]),
    )
    raters = np.flatnonzero(before.lengths)
    starts = offsets(before.lengths[raters])
    return Snapshot(
        user_ids.take(raters), snapshot.item_ids, Ratings(starts, before.items, before.values, before.times, item_count)
    )
