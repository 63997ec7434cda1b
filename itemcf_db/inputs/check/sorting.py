"""Streams staged rows in the order of their ids."""

from collections.abc import Iterable, Iterator
from functools import reduce

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.inputs.table import BATCH_ROWS
from itemcf_db.workspace import Workspace

MOST_RANKED = 1_000_000  # distinct ids, which are held in memory


def by_ids(space: Workspace, rows: str, ids: list[str], columns: list[str], *then_by: str) -> Iterator[pa.RecordBatch]:
    """The sort starts at once. Reading its result hands disk and memory back for the server's use."""
    ranked = {name: _rank(space.engine, rows, name) for name in ids if _is_worth_ranking(space.engine, rows, name)}
    keys = [f"{name}_rank" if name in ranked else name for name in ids]
    joins = " ".join(f"LEFT JOIN {name}_ranks USING ({name})" for name in ranked)
    query = f"SELECT {', '.join([*keys, *columns])} FROM {rows} {joins} ORDER BY {', '.join([*keys, *then_by])}"
    ordered = space.engine.sql(query).to_arrow_reader(BATCH_ROWS)

    def releasing() -> Iterator[pa.RecordBatch]:
        for batch in ordered:
            for path in space.folder.glob("staged-*/*"):  # a sort gives its first row only when it has read the last
                path.unlink()
            spelt = [ranked[name].take(batch[at]) if name in ranked else batch[at] for at, name in enumerate(ids)]
            yield pa.record_batch([*spelt, *batch.columns[len(ids) :]], [*ids, *batch.column_names[len(ids) :]])
        space.engine.close()

    return releasing()


def once_each(batches: Iterable[pa.RecordBatch], ids: list[str]) -> Iterator[pa.RecordBatch]:
    """The first row of each run of equal ids. In a sorted stream this is far cheaper than DISTINCT ON."""
    previous = None
    for batch in filter(len, batches):
        key = batch.select(ids)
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
