"""Finds where a table starts among its first rows: below any title, and with or without a header."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.columns import NUMBER, Wanted
from itemcf_db.inputs.table import SAMPLE_ROWS, Table

HEADER_WITHIN = 50  # rows


def table_below_header(label: str, batches: Iterator[pa.RecordBatch], wanted: Wanted, unit: str = "line") -> Table:
    first = next(batches, None)
    head = first.slice(0, SAMPLE_ROWS).to_pylist() if first else []
    rows = [(row["line"], cells) for row in head if (cells := trimmed(row["cells"]))]
    if not rows:
        raise ItemCFError(f"{label} is empty. Check that it was saved or downloaded whole.")
    start, is_header = _find_start([cells for _, cells in rows], wanted)
    names = rows[start][1] if is_header else None
    sample = [cells for _, cells in rows[start + is_header :]]
    if names:
        # A blank name above values in most rows is a column, as a frame's index is.
        saved_width = len(next(row["cells"] for row in head if row["line"] == rows[start][0]))
        names += [""] * (min(saved_width, _usual_width(sample)) - len(names))
    width = len(names) if names else _usual_width(sample, at_least=0.1)
    assert first
    body = first.filter(pc.greater_equal(first["line"], rows[start][0] + is_header))
    return Table.of_cells(label, names, sample, width, chain([body], batches), unit=unit)


def trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _usual_width(rows: list[list[str]], at_least: float = 0.5) -> int:
    """The most values that a fair share of the rows have."""
    widths = sorted(map(len, rows), reverse=True)
    return widths[int(at_least * len(widths))] if widths else 0


def _find_start(rows: list[list[str]], wanted: Wanted) -> tuple[int, bool]:
    scores = [wanted.recognised(cells) for cells in rows[:HEADER_WITHIN]]
    if max(scores) >= 2:
        return scores.index(max(scores)), True
    width = Counter(map(len, rows)).most_common(1)[0][0]
    is_title = [len(cells) == 1 < width and bool(re.search(r"[^\W\d]|```", cells[0])) for cells in rows]
    start = is_title.index(False)
    first, below = rows[start], rows[start + 1 :]
    if any(re.fullmatch(NUMBER, cell) for cell in first):
        return start, False
    # Words above a column of numbers are names, even if they are not names that we know.
    above_numbers = any(
        2 * sum(at < len(cells) and bool(re.fullmatch(NUMBER, cells[at])) for cells in below) > len(below)
        for at in range(len(first))
    )
    return start, above_numbers or scores[start] > 0
