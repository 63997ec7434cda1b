"""Numbered rows of text cells, a batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BATCH_ROWS = 50_000
MOST_COLUMNS = 200  # wider rows travel as lists, which cost nothing for a column that is not wanted
ROW = pa.list_(pa.string())


@dataclass(frozen=True)
class Cells:
    lines: pa.Array
    rows: pa.ListArray | pa.StructArray
    """Structs where the rows are all of one width, since those are columns already."""
    tidy: bool = False
    """No cell has spaces or an apostrophe to take off."""

    @classmethod
    def batches(cls, rows: Iterable[tuple[int, list[str]]]) -> Iterator["Cells"]:
        numbered = iter(rows)
        while True:
            # Flat lists, since a list per row would keep the garbage collector busy.
            lines, cells, starts = [], [], [0]
            for line, row in islice(numbered, BATCH_ROWS):
                lines.append(line)
                cells += row
                starts.append(len(cells))
            if not lines:
                return
            yield cls(pa.array(lines, pa.int64()), pa.ListArray.from_arrays(starts, pa.array(cells, pa.string())))

    def head(self, count: int) -> dict[int, list[str]]:
        """The first rows, by line."""
        rows = [list(row.values()) if isinstance(row, dict) else row for row in self.rows[:count].to_pylist()]
        return dict(zip(self.lines[:count].to_pylist(), rows, strict=True))

    def from_line(self, line: int) -> "Cells":
        start = int(np.searchsorted(self.lines, line))
        return Cells(self.lines[start:], self.rows[start:], self.tidy)

    def as_batch(self, width: int) -> pa.RecordBatch:
        """In the form of `batch_schema`. A row overflows if it has a value beyond `width`."""
        count = len(self.rows)
        if isinstance(self.rows, pa.StructArray):
            ragged, columns = pa.nulls(count, ROW), self.rows.flatten()
            extras = columns[width:]
        else:
            ragged, columns = self.rows, []
            too_long = pc.any(pc.greater(pc.list_value_length(ragged), width)).as_py()
            extras = [pc.binary_join(pc.list_slice(ragged, width), "")] if too_long else []
        overflow = np.zeros(count, bool)
        for extra in extras:
            overflow |= np.asarray(pc.binary_length(pc.utf8_trim_whitespace(extra))) > 0
        schema, blanks = batch_schema(width), [pa.nulls(count, pa.string())] * MOST_COLUMNS
        fields = [self.lines, np.full(count, self.tidy), overflow, ragged, *columns, *blanks]
        return pa.record_batch(fields[: len(schema)], schema=schema)


def batch_schema(width: int) -> pa.Schema:
    """A row's cells are either in `ragged` or in the columns after it."""
    columns = [(cell_name(column), pa.string()) for column in range(min(width, MOST_COLUMNS))]
    return pa.schema([("line", pa.int64()), ("tidy", pa.bool_()), ("overflow", pa.bool_()), ("ragged", ROW), *columns])


def cell_name(column: int) -> str:
    return f"cell_{column}"


def cell_sql(column: int) -> str:
    listed = f"ragged[{column + 1}]"
    return f"coalesce({cell_name(column)}, {listed})" if column < MOST_COLUMNS else listed
