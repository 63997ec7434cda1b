"""The one shape that every kind of source is given, before its columns have meanings."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

BATCH_ROWS = 50_000
SAMPLE_ROWS = 300
LIST_SEPARATOR = "\x1f"  # stands before each member of a cell that is a list
MISSING = ("None", "nan", "NaT", "<NA>")  # how Python, NumPy and pandas print a value that is not there


class Batch(NamedTuple):
    lines: pa.Array
    """Where each row is in the source."""
    columns: dict[int, pa.Array]
    """By place. Each holds 64-bit integers, doubles, timestamps or text."""
    overflow: pa.Array | None = None
    """Which rows have more values than there are columns."""


Batches = Iterator[Batch]


@dataclass(frozen=True, kw_only=True)
class Table:
    label: str
    names: list[str] | None
    """The header, if there is one."""
    sample: list[list[str]]
    width: int
    read: Callable[[Sequence[int]], Batches]
    """Gives the columns at these places. It can be called once."""
    unit: str = "row"
    typed: bool = True
    """Values came with types, so spaces and apostrophes in them are meant."""
    string_columns: frozenset[int] = frozenset()
    """Columns whose type was string: their `196` is not a number."""
    encoding: str | None = None

    def describe(self, column: int) -> str:
        return self.names[column] if self.names and self.names[column] else f"column {column + 1}"

    def merged(self, places: Sequence[int], merge: Callable[[list[pa.Array]], pa.Array]) -> "Table":
        """The first of these columns gives way to what `merge` makes of them all, as text."""

        def read(wanted: Sequence[int]) -> Batches:
            for batch in self.read(sorted({*wanted, *places})):
                column = merge([batch.columns[at].cast(pa.string()) for at in places])
                yield batch._replace(columns=batch.columns | {places[0]: column})

        return replace(self, read=read)


def batches_of_rows(rows: Iterable[tuple[int, Sequence[Any]]], width: int, wanted: Sequence[int]) -> Batches:
    """`rows` holds a line number and the values."""
    rest = iter(rows)
    while part := list(islice(rest, BATCH_ROWS)):
        columns = {at: _column([row[at] if at < len(row) else None for _, row in part]) for at in wanted}
        overflow = [len(row) > width and any(as_text(value).strip() for value in row[width:]) for _, row in part]
        yield Batch(pa.array([line for line, _ in part]), columns, pa.array(overflow))


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        # Past 2**53 a float has lost digits, and is spelt so that it is refused as an id.
        return str(int(value)) if abs(value) < 2**53 else f"{value:.16e}"
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        members = [value.get("name")] if isinstance(value, Mapping) else value
        return "".join(LIST_SEPARATOR + as_text(member) for member in members)
    text = str(value)
    return "" if text in MISSING else text


def _column(values: list[Any]) -> pa.Array:
    """Arrow would bend other mixtures to the first value's type, as a time to a date."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({str}, {datetime}, {int}, {float}, {int, float}):
        try:
            return pa.array(values)
        except (OverflowError, pa.ArrowInvalid):
            pass  # a whole number that does not fit
    return pa.array([as_text(value) or None for value in values], pa.string())
