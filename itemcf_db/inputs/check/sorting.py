"""Streams staged rows in the order of their ids."""

from collections.abc import Iterable, Iterator
from functools import reduce

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.inputs.table import BATCH_ROWS

MOST_RANKED = 1_000_000  # distinct ids, which are held in memory


def by_ids(
    engine: duckdb.DuckDBPyConnection, rows: str, ids: list[str], columns: list[str], *, first_by: str | None = None
) -> Iterator[pa.RecordBatch]:
    """The sort starts at once. With `first_by`, of rows with equal ids only the first in that order is kept."""
    ranked = {name: _rank(engine, rows, name) for name in ids if _is_worth_ranking(engine, rows, name)}
    keys = [f"{name}_rank" if name in ranked else name for name in ids]
    joins = " ".join(f"LEFT JOIN {name}_ranks USING ({name})" for name in ranked)
    order = ", ".join([*keys, first_by] if first_by else keys)
    ordered = engine.sql(f"SELECT {', '.join([*keys, *columns])} FROM {rows} {joins} ORDER BY {order}")
    batches = ordered.to_arrow_reader(BATCH_ROWS)

    def spelt_out(batch: pa.RecordBatch) -> pa.RecordBatch:
        spelt = [ranked[name].take(batch[at]) if name in ranked else batch[at] for at, name in enumerate(ids)]
        return pa.record_batch([*spelt, *batch.columns[len(ids) :]], [*ids, *batch.column_names[len(ids) :]])

    return map(spelt_out, _once_each(batches, keys) if first_by else batches)


def _once_each(batches: Iterable[pa.RecordBatch], keys: list[str]) -> Iterator[pa.RecordBatch]:
    """The first row of each run of equal keys. In a sorted stream this is far cheaper than DISTINCT ON."""
    previous = None
    for batch in filter(len, batches):
        key = batch.select(keys)
        differs = reduce(pc.or_, (pc.not_equal(column[1:], column[:-1]) for column in key.columns))
        first_differs = pa.array([key[:1].to_pylist() != previous])
        previous = key[-1:].to_pylist()
        yield batch.filter(pa.concat_arrays([first_differs, differs]))


def _is_worth_ranking(engine: duckdb.DuckDBPyConnection, rows: str, name: str) -> bool:
    """Rows sort twice as fast by a number as by text."""
    ids = engine.sql(f"SELECT {name} FROM {rows}")
    return ids.types != ["BIGINT"] and ids.aggregate(f"approx_count_distinct({name})").fetchall()[0][0] <= MOST_RANKED


def _rank(engine: duckdb.DuckDBPyConnection, rows: str, name: str) -> pa.Array:
    """Numbers the distinct ids, and returns them in order."""
    engine.execute(
        f"""CREATE TABLE {name}_ranks AS SELECT {name}, row_number() OVER (ORDER BY {name}) - 1 AS {name}_rank
            FROM (SELECT DISTINCT {name} FROM {rows})"""
    )
    return engine.sql(f"SELECT {name} FROM {name}_ranks ORDER BY {name}_rank").to_arrow_table()[0].combine_chunks()
