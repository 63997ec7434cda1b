"""Tables from Python's own rows (tuples or dicts), from JSON and from spreadsheets."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.cells import Cells
from itemcf_db.inputs.columns import Wanted
from itemcf_db.inputs.header import table_below_header
from itemcf_db.inputs.table import LIST_SEPARATOR, SAMPLE_ROWS, Table

MISSING = ("None", "nan", "NaT", "<NA>")  # how Python, NumPy and pandas print a value that is not there


def table_of_records(label: str, numbered: Iterator[tuple[int, Any]], unit: str = "row", **options: Any) -> Table:
    head = list(islice(numbered, SAMPLE_ROWS))
    if not head:
        raise ItemCFError(f"There is nothing in {label} to load.")
    keyed = isinstance(head[0][1], Mapping)
    keys = list(dict.fromkeys(key for _, row in head if isinstance(row, Mapping) for key in row))
    string_columns: set[int] = set()

    row_types: set[type] = set()

    def cells(line: int, row: Any) -> list[str]:
        if type(row) not in row_types:
            if isinstance(row, Mapping) != keyed or isinstance(row, str | bytes) or not isinstance(row, Iterable):
                raise ItemCFError(
                    f"In {label}, {unit} {line} is {row!r:.80}. Make all rows tuples, or all of them dicts."
                )
            row_types.add(type(row))
        texts = []
        for at, value in enumerate(map(row.get, keys) if keyed else row):
            if isinstance(value, str):
                string_columns.add(at)
            texts.append(as_text(value))
        return texts

    sample = [cells(line, row) for line, row in head]
    fields = keys if keyed else getattr(head[0][1], "_fields", None)
    rows = chain(zip((line for line, _ in head), sample, strict=True), ((at, cells(at, row)) for at, row in numbered))
    names = list(map(str, fields)) if fields else None
    options |= {"unit": unit, "typed": True, "string_columns": string_columns}
    return Table.of_cells(label, names, sample, max(map(len, sample)), Cells.batches(rows), **options)


def json_records(label: str, chunks: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    for first, chunk in chunks:
        for line, text in enumerate(chunk.split("\n"), first):
            try:
                if text.strip():
                    yield line, json.loads(text)
            except (ValueError, RecursionError) as error:
                raise ItemCFError(
                    f"Line {line:,} of {label} is not JSON ({getattr(error, 'msg', 'too deep or too long')}): "
                    f"{text!r:.80}. JSON Lines holds one whole object per line."
                ) from None


def json_array(label: str, chunks: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    try:
        return enumerate(json.loads("".join(chunk for _, chunk in chunks)), 1)
    except (ValueError, RecursionError) as error:
        raise ItemCFError(f"{label} starts as a JSON array, but is not one: {error}. Check that it is whole.") from None


def table_of_workbook(path: Path, label: str, wanted: Wanted) -> Table:
    """The first sheet with a header that we know, or else the only sheet."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise ItemCFError(f"{label} cannot be read as a workbook: {error}. Save it again, or as CSV.") from None
    tables = {
        name: table_below_header(label, Cells.batches(enumerate(([*map(as_text, r)] for r in rows), 1)), wanted, "row")
        for name, rows in sheets.items()
        if any(value != "" for row in rows for value in row)
    }
    scores = {name: wanted.recognised(table.names or []) for name, table in tables.items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) != 1:
        raise ItemCFError(
            f"{label} has {len(best)} sheets that could hold the {wanted.kind} {best}. Save each as a file of its own."
        )
    return tables[best[0]]


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        if value.is_integer():
            # Past 2**53 a float has lost digits, and is spelt so that it is refused as an id.
            return str(int(value)) if abs(value) < 2**53 else f"{value:.16e}"
    elif isinstance(value, Iterable) and not isinstance(value, bytes):
        members = [value.get("name")] if isinstance(value, Mapping) else value
        return "".join(LIST_SEPARATOR + as_text(member) for member in members)
    text = str(value)
    return "" if text in MISSING else text
