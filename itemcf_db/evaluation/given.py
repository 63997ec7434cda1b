"""A test set of the caller's own, as rows that are numbered like the stored ones."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.arrays import NO_TIME, POSTGRES_EPOCH, Array
from itemcf_db.errors import ItemCFError
from itemcf_db.evaluation.rows import EventDetails, Rows, Stored
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.inputs.reading import read_as_it_is
from itemcf_db.store.connection import binary
from itemcf_db.store.events.reading import NO_BASKET
from itemcf_db.store.schema.shape import Shape


def read_given(test: Any, stored: Stored, shape: Shape) -> Rows:
    table, has_values = _read(test, shape)
    details = None
    if "kind" in table.column_names:
        kinds = table["kind"].combine_chunks().dictionary_encode()
        details = EventDetails(kinds.indices.to_numpy(), np.full(len(table), NO_BASKET), kinds.dictionary, [])
    return Rows(
        users=_numbered(binary.conform(table["user_id"], shape.user_type), stored.user_ids),
        items=_numbered(binary.conform(table["item_id"], shape.item_type), stored.item_ids),
        # Bare pairs have no ratings to miss, and each is relevant.
        values=table["value"].to_numpy() if has_values else np.full(len(table), np.inf),
        times=pc.subtract(table["moment"], POSTGRES_EPOCH).fill_null(NO_TIME).to_numpy(),
        details=details,
    )


def _read(test: Any, shape: Shape) -> tuple[pa.Table, bool]:
    """The rows but for guests', who have no lists; and whether they came with ratings or amounts."""
    wanted = Wanted.ratings() if shape.counts_events else Wanted.ratings(time=False, basket=False)
    with read_as_it_is(test, wanted, shape.id_types, shape.scale) as checked:
        if not checked.rows:
            raise ItemCFError(f"{checked.staged.parts[0].table.label} has a header but no rows.")
        are_events = shape.counts_events and "rating" not in checked.columns
        table = pa.Table.from_batches(checked.events() if are_events else checked.ratings())
    return table.filter(table["user_id"].is_valid()), bool(checked.columns.keys() & {"rating", "amount"})


def _numbered(ids: pa.Array, known: pa.Array) -> Array:
    """Ids that were never stored are numbered after the rest."""
    return binary.places(ids, pa.concat_arrays([known, ids]).unique())
