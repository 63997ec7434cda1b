"""Tables from what has typed columns: pandas, Polars, Arrow and Parquet."""

import re
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.table import BATCH_ROWS, LIST_SEPARATOR, SAMPLE_ROWS, Batch, Batches, Table
from itemcf_db.workspace import Workspace, literal

INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")


def is_frame(source: Any) -> bool:
    return hasattr(source, "__arrow_c_stream__") or hasattr(source, "collect_schema")


def table_of_frame(space: Workspace, source: Any, label: str) -> Table:
    try:
        relation = _relation(space, source)
        values = [_value(f"#{number}", str(kind)) for number, kind in enumerate(relation.types, 1)]
        texts = ", ".join(f"coalesce(({value})::VARCHAR, '')" for value in values)
        sample = relation.limit(SAMPLE_ROWS).project(texts).fetchall()
    except (duckdb.Error, pa.ArrowException, TypeError, OverflowError) as error:
        reason = str(error).splitlines()[0].replace(str(space.folder), "")
        raise ItemCFError(f"{label} cannot be read as a table. {reason}") from None

    def read(wanted: Sequence[int]) -> Batches:
        row = 1
        for batch in relation.project(", ".join(values[at] for at in wanted)).to_arrow_reader(BATCH_ROWS):
            yield Batch(pa.array(np.arange(row, row + len(batch))), dict(zip(wanted, batch.columns, strict=True)))
            row += len(batch)

    is_unnamed = relation.columns == [str(number) for number in range(len(values))]
    strings = (at for at, kind in enumerate(relation.types) if str(kind).startswith(("VARCHAR", "ENUM('")))
    return Table(
        label=label,
        names=None if is_unnamed else relation.columns,
        sample=[list(row) for row in sample],
        width=len(values),
        read=read,
        string_columns=frozenset(strings),
    )


def _relation(space: Workspace, source: Any) -> duckdb.DuckDBPyRelation:
    engine = space.engine.cursor()  # a query on the same connection would end the stream
    if isinstance(source, Path):
        link = space.folder / uuid.uuid4().hex  # DuckDB would read * and [ in a name as a pattern
        link.symlink_to(source.resolve())
        return engine.read_parquet(str(link)).project(", ".join(["*", *_counting_index(link)]))
    if hasattr(source, "reset_index"):
        source = source.to_frame() if source.ndim == 1 else source
        while source.columns.nlevels > 1:  # as pivot_table leaves them, under the name of the values
            if source.columns.get_level_values(0).nunique() > 1:
                raise ItemCFError("The frame's columns have several levels. Pick one group, as in frame['rating'].")
            source = source.droplevel(0, axis="columns")
        levels = [name for name in source.index.names if name and name not in source.columns]
        return engine.from_df(source.reset_index(levels) if levels else source)
    if hasattr(source, "collect_schema") and "Object" in map(str, source.collect_schema().dtypes()):
        source = source.lazy().collect().to_dict(as_series=False)  # Polars would export the objects' addresses
    if isinstance(source, Mapping):
        return engine.from_arrow(pa.table(dict(source)))
    return engine.from_arrow(pa.table(source.collect() if hasattr(source, "collect") else source))


def _counting_index(parquet: Path) -> list[str]:
    """pandas saves an index such as 1, 2, 3 as a note, with no column."""
    file = pq.read_metadata(parquet)
    levels = (file.schema.to_arrow_schema().pandas_metadata or {}).get("index_columns", [])
    ranges = {
        level["name"]: range(level["start"], level["stop"], level["step"])
        for level in levels
        if isinstance(level, dict)
    }
    return [
        f"{index.start} + {index.step} * (row_number() OVER () - 1) AS {literal(str(name))}"
        for name, index in ranges.items()
        if name and name not in file.schema.names and len(index) == file.num_rows
    ]


def _value(column: str, kind: str) -> str:
    """SQL for the column, in one of the types of a `Batch`."""
    if kind.endswith("[]"):
        members = f"list_transform({column}, lambda one: one.name)" if re.search(r'[( ]"?name"? ', kind) else column
        return f"'{LIST_SEPARATOR}' || array_to_string({members}, '{LIST_SEPARATOR}')"
    if kind.startswith(("STRUCT", "MAP")):
        return f"'{LIST_SEPARATOR}' || {column}::VARCHAR"
    if kind.startswith(("TIMESTAMP", "DATE")):
        return f"{column}::{'DATE' if kind == 'DATE' else 'TIMESTAMP'}"
    if kind in INTEGERS:
        return f"{column}::BIGINT"
    if kind == "FLOAT":  # by its digits, so that 3.7 stays 3.7. A large one has lost some, and is spelt so.
        spelt = f"if(abs({column}) >= {2**24}, printf('%.16e', {column}), {column}::VARCHAR)"
        return f"CASE WHEN NOT isnan({column}) THEN {spelt} END"
    return f"nullif({column}, 'NaN')" if kind == "DOUBLE" else f"{column}::VARCHAR"
