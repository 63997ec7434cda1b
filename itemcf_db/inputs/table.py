"""The one shape that every kind of source is given, before its columns have meanings."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from itemcf_db.inputs.cells import Cells, batch_schema, cell_sql

LIST_SEPARATOR = "\x1f"  # joins the members of a cell that is a list
SAMPLE_ROWS = 300


@dataclass
class Table:
    label: str
    names: list[str] | None
    """The header, if there is one."""
    sample: list[list[str]]
    rows: Any
    """Something that DuckDB can scan."""
    cells: list[str]
    """SQL for each column, as text."""
    selection: str = "source"
    """SQL for the rows that `cells` are read from, where `rows` is `source`."""
    line: str = "line"
    """SQL for where a row is in the source."""
    unit: str = "line"
    overflow: str = "false"
    """SQL that is true for a row with more values than there are columns."""
    typed: bool = False
    """Values came with types, so spaces and apostrophes in them are meant."""
    string_columns: set[int] = field(default_factory=set)
    """Columns whose type was string: their `196` is not a number."""
    encoding: str | None = None
    """Of a text file."""
    from_callers_iterator: bool = False
    """Such as a database cursor, which may be read in its own thread only."""

    @classmethod
    def of_cells(
        cls,
        label: str,
        names: list[str] | None,
        sample: list[list[str]],
        width: int,
        batches: Iterable[Cells],
        **options: Any,
    ) -> "Table":
        rows = pa.RecordBatchReader.from_batches(batch_schema(width), (batch.as_batch(width) for batch in batches))
        return cls(label, names, sample, rows, list(map(cell_sql, range(width))), overflow="overflow", **options)

    def spool(self, path: Path) -> None:
        """Read `rows` in this thread, and leave in their place a copy that any thread may read."""
        with pa.ipc.new_stream(str(path), self.rows.schema) as copy:
            for batch in self.rows:
                copy.write(batch)
        self.rows = pa.ipc.open_stream(pa.OSFile(str(path)))

    def describe(self, column: int) -> str:
        return self.names[column] if self.names and self.names[column] else f"column {column + 1}"
