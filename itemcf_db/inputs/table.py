"""The one shape that every kind of source is given, before its columns have meanings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import pyarrow as pa

CELLS = pa.schema([("line", pa.int64()), ("cells", pa.list_(pa.string())), ("tidy", pa.bool_())])
"""`tidy` promises that no cell of the row has spaces or an apostrophe to take off."""
LIST_SEPARATOR = "\x1f"  # joins the members of a cell that is a list
SAMPLE_ROWS = 300
BATCH_ROWS = 50_000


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
    line: str = "line"
    """SQL for where a row is in the source."""
    unit: str = "line"
    overflow: str = "false"
    """SQL that is true for a row with more values than there are columns."""
    typed: bool = False
    """Values came with types, so spaces and apostrophes in them are meant."""
    string_columns: set[int] = field(default_factory=set)
    """Columns whose type was string: their `196` is not a number."""
    failures: list[BaseException] = field(default_factory=list)
    """What went wrong while DuckDB was reading `rows`, which it would report only as text."""

    @classmethod
    def of_cells(
        cls, label: str, names: list[str] | None, sample: list[list[str]], width: int,
        batches: Iterable[pa.RecordBatch], **options: Any,
    ) -> "Table":  # fmt: skip
        failures: list[BaseException] = []

        def watched() -> Iterator[pa.RecordBatch]:
            try:
                yield from batches
            except BaseException as failure:
                failures.append(failure)

        return cls(
            label,
            names,
            sample,
            pa.RecordBatchReader.from_batches(CELLS, watched()),
            [f"cells[{number}]" for number in range(1, width + 1)],
            overflow=f"CASE WHEN len(cells) > {width} THEN trim(array_to_string(cells[{width + 1}:], '')) <> '' END",
            failures=failures,
            **options,
        )

    def describe(self, column: int) -> str:
        return self.names[column] if self.names and self.names[column] else f"column {column + 1}"


def batch_rows(rows: Iterable[tuple[int, list[Any]]]) -> Iterator[pa.RecordBatch]:
    numbered = iter(rows)
    while batch := list(islice(numbered, BATCH_ROWS)):
        yield pa.record_batch([*zip(*batch, strict=True), [False] * len(batch)], schema=CELLS)
