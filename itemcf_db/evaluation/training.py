"""Writes training rows into a scratch schema."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import NO_TIME, POSTGRES_EPOCH
from itemcf_db.evaluation.rows import Rows
from itemcf_db.store.connection.database import Database
from itemcf_db.store.events import counting
from itemcf_db.store.events.loading import Manifest, write_events
from itemcf_db.store.events.reading import GUEST, NO_BASKET
from itemcf_db.store.ratings.loading import write_items, write_ratings

BATCH_ROWS = 50_000


def write_rows(database: Database, rows: Rows) -> None:
    if rows.catalogue:
        columns = {
            "id": rows.catalogue.items.astype(np.int64),
            "title": rows.catalogue.titles,
            "tags": rows.catalogue.tags,
        }
        write_items(database, [pa.record_batch(columns)], ["title", "tags"])
    if not rows.details:
        write_ratings(database, _batches(rows), len(rows))
        return
    with database.transaction() as session:
        counting.replace_kinds(session, rows.details.meanings)
    counts = zip(rows.details.kind_names.to_pylist(), np.bincount(rows.details.kinds).tolist(), strict=False)
    write_events(database, _batches(rows), Manifest(kinds=dict(counts)))


def _batches(rows: Rows) -> Iterator[pa.RecordBatch]:
    for start in range(0, len(rows), BATCH_ROWS):
        part = rows.take(np.arange(start, min(start + BATCH_ROWS, len(rows))))
        ids = {
            "user": pa.array(part.users.astype(np.int64), mask=part.users == GUEST),
            "item": part.items.astype(np.int64),
        }
        values = {"value": part.values, "time": pa.array(part.times + POSTGRES_EPOCH, mask=part.times == NO_TIME)}
        if details := part.details:
            baskets = pa.array(details.baskets, mask=details.baskets == NO_BASKET).cast(pa.string())
            values = {"kind": details.kind_names.take(details.kinds)} | values | {"basket": baskets}
        yield pa.record_batch(ids | values)
