"""Tables from Python's own rows, as tuples or dicts, and from spreadsheets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.inputs.guess.header import find_layout
from itemcf_db.inputs.table import SAMPLE_ROWS, Table, as_text, batches_of_rows


def table_of_records(label: str, numbered: Iterator[tuple[int, Any]], wanted: Wanted) -> Table:
    head = list(islice(numbered, SAMPLE_ROWS))
    if not head:
        raise ItemCFError(f"There is nothing in {label} to load.")
    first = head[0][1]
    keys = list(dict.fromkeys(key for _, row in head if isinstance(row, Mapping) for key in row))
    fields = keys if isinstance(first, Mapping) else getattr(first, "_fields", None)
    to_rows = partial(as_rows, label, wanted=wanted, keys=keys if isinstance(first, Mapping) else None)
    rows = list(to_rows(head))
    width = max(len(row) for _, row in rows)
    return Table(
        label=label,
        names=list(map(str, fields)) if fields else None,
        sample=[list(map(as_text, row)) for _, row in rows],
        width=width,
        read=partial(batches_of_rows, chain(rows, to_rows(numbered)), width),
        string_columns=frozenset(at for _, row in rows for at, value in enumerate(row) if isinstance(value, str)),
    )


def as_rows(
    label: str, numbered: Iterable[tuple[int, Any]], wanted: Wanted, keys: Sequence[Any] | None
) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """With `keys` the records must be dicts, and without them tuples."""
    checked, seen = None, set(keys or ())
    for line, row in numbered:
        if type(row) is not checked:
            is_row = isinstance(row, Iterable) and not isinstance(row, str | bytes)
            if not is_row or isinstance(row, Mapping) != (keys is not None):
                raise ItemCFError(f"In {label}, row {line} is {row!r:.80}. Make all rows tuples, or all of them dicts.")
            checked = type(row)
        if keys is not None and not seen.issuperset(row):
            refuse_a_late_key(label, list(row), keys, wanted)
            seen.update(row)
        yield line, tuple(row if keys is None else map(row.get, keys))


def refuse_a_late_key(label: str, found: list[Any], keys: Sequence[Any], wanted: Wanted) -> None:
    """The columns were settled on the first rows."""
    names = list(map(str, keys))
    for key in map(str, found):
        if wanted.recognised([*names, key]) > wanted.recognised(names):
            raise ItemCFError(
                f"In {label}, the key {key!r} is missing from the first {SAMPLE_ROWS} rows, so it would be lost. "
                "Give it in the first row too, as null if need be."
            )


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
        name: _table_of_sheet(label, rows, wanted)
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


def _table_of_sheet(label: str, rows: list[list[Any]], wanted: Wanted) -> Table:
    def as_cells(start: int) -> Iterator[tuple[int, list[str]]]:
        return enumerate((list(map(as_text, row)) for row in rows[start - 1 :]), start)

    names, sample, width, first_line = find_layout(label, islice(as_cells(1), SAMPLE_ROWS), wanted)
    read = partial(batches_of_rows, as_cells(first_line), width)
    return Table(label=label, names=names, sample=sample, width=width, read=read, typed=False)
