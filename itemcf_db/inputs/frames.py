"""Tables from what has typed columns: pandas, Polars, Arrow and Parquet."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.table import LIST_SEPARATOR, SAMPLE_ROWS, Table


def is_frame(source: Any) -> bool:
    return hasattr(source, "__arrow_c_stream__") or hasattr(source, "collect_schema")


def table_of_frame(engine: duckdb.DuckDBPyConnection, source: Any, label: str) -> Table:
    try:
        if isinstance(source, Path):
            relation = engine.read_parquet(str(source))
        elif isinstance(source, Mapping):
            relation = engine.from_arrow(pa.table(dict(source)))
        elif hasattr(source, "reset_index"):
            relation = engine.from_df(source.reset_index(drop=not any(source.index.names)))
        else:
            relation = engine.from_arrow(pa.table(source.collect() if hasattr(source, "collect") else source))
        cells = [_as_text(f"#{number}", str(kind)) for number, kind in enumerate(relation.types, 1)]
        sample = relation.limit(SAMPLE_ROWS).project(", ".join(f"coalesce({cell}, '')" for cell in cells)).fetchall()
    except (duckdb.Error, pa.ArrowException, TypeError) as error:
        reason = str(error).splitlines()[0].replace(str(source) if isinstance(source, Path) else label, label)
        raise ItemCFError(f"{label} cannot be read as a table. {reason}") from None
    unnamed = relation.columns == [str(number) for number in range(len(cells))]
    return Table(
        label,
        None if unnamed else relation.columns,
        [list(row) for row in sample],
        relation,
        cells,
        line="row_number() OVER ()",
        unit="row",
        typed=True,
        string_columns={at for at, kind in enumerate(relation.types) if str(kind).startswith(("VARCHAR", "ENUM('"))},
    )


def _as_text(column: str, kind: str) -> str:
    if kind.endswith("[]"):
        return f"'{LIST_SEPARATOR}' || array_to_string({column}, '{LIST_SEPARATOR}')"
    if kind.startswith(("STRUCT", "MAP")):
        return f"'{LIST_SEPARATOR}' || {column}::VARCHAR"
    if kind in ("FLOAT", "DOUBLE"):
        # Past this size a float has lost digits, and is spelt so that it is refused as an id.
        exact = 2**24 if kind == "FLOAT" else 2**53
        return f"""CASE WHEN isnan({column}) THEN NULL WHEN abs({column}) >= {exact} THEN printf('%.16e', {column})
                        ELSE {column}::VARCHAR END"""
    return f"{column}::VARCHAR"
