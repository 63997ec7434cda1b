"""Finds where a table starts among its first rows: below any title, and with or without a header."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.inputs.guess.vocabulary import DATE, NUMBER, column_values, mostly, plain_name, surely_names_users

HEADER_WITHIN = 50  # rows
MOST_WIDTHS = 4  # of the rows of one table


class Layout(NamedTuple):
    names: list[str] | None
    sample: list[list[str]]
    width: int
    first_line: int


def find_layout(label: str, first_rows: Iterable[tuple[int, list[str]]], wanted: Wanted) -> Layout:
    head = dict(first_rows)
    rows = [(line, cells) for line, saved in head.items() if (cells := trimmed(saved))]
    if not rows:
        raise ItemCFError(f"{label} is empty. Check that it was saved or downloaded whole.")
    if re.fullmatch(r"\d+:", " ".join(rows[0][1])):
        raise ItemCFError(
            f"{label} is in blocks, each under a heading such as {rows[0][1][0]!r}. "
            "Save it with the heading's id on every row."
        )
    start, is_header = _find_start(label, [cells for _, cells in rows], wanted)
    line, first = rows[start]
    if not is_header:
        sample = [cells for _, cells in rows[start:]]
        if len(set(map(len, sample))) > MOST_WIDTHS and all(cell.isdecimal() for row in sample for cell in row):
            raise ItemCFError(f"{label} has a list of ids on each line. Save it with one line per user and item.")
        return Layout(None, sample, _usual_width(sample, at_least=0.1), line)
    sample = [cells for _, cells in rows[start + 1 :]]
    if _is_numbering(first):  # as pandas does for unnamed columns, which are then in the usual order
        usual = dict(zip("0123", wanted.names, strict=False))
        names = [usual.get(number, number) for number in first]
    else:  # a blank name above values in most rows is a column, as a frame's index is
        names = first + [""] * (min(len(head[line]), _usual_width(sample)) - len(first))
    return Layout(names, sample, len(names), line + 1)


def trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _usual_width(rows: list[list[str]], at_least: float = 0.5) -> int:
    """The most values that a fair share of the rows have."""
    widths = sorted(map(len, rows), reverse=True)
    return widths[int(at_least * len(widths))] if widths else 0


def _is_numbering(cells: list[str]) -> bool:
    numbers = cells if cells[0] else cells[1:]  # a frame's index has no name
    return numbers == [str(number) for number in range(len(numbers))]


def _find_start(label: str, rows: list[list[str]], wanted: Wanted) -> tuple[int, bool]:
    """The first row of the table, and whether it is a header."""
    scores = [wanted.recognised(cells) for cells in rows[:HEADER_WITHIN]]
    if max(scores) >= 2 and wanted.header is not False:
        return scores.index(max(scores)), True
    width = Counter(map(len, rows)).most_common(1)[0][0]
    is_title = [len(cells) == 1 < width and bool(re.search(r"[^\W\d]|```", cells[0])) for cells in rows]
    start = is_title.index(False)
    first, below = rows[start], rows[start + 1 :]
    if wanted.header is not None:
        return start, wanted.header
    columns = [column_values(below, at) for at in range(len(first))]
    if _is_numbering(first) and len(first) > 2 and below:
        if not first[0] or (len(first) > 3 and mostly(columns[3], DATE)):
            return start, True
        if below[0][0] not in ("0", "1"):  # where the users go on from 0, it is user 0's rating
            raise ItemCFError(
                f"The first row of {label}, {','.join(first)}, could be column numbers or a rating. "
                "Pass --header or --no-header."
            )
    if any(re.fullmatch(NUMBER, cell) for cell in first):
        return start, surely_names_users(plain_name(first[0]))
    # Words above numbers, dates or addresses are names, even if they are not names that we know.
    above_values = any(
        not re.search(r"[\d@]", cell) and (mostly(values, f"{NUMBER}|{DATE}") or _are_codes(values))
        for cell, values in zip(first, columns, strict=True)
    )
    return start, above_values or any(scores[start : start + 1])


def _are_codes(values: list[str]) -> bool:
    return len(values) >= 5 and all(re.fullmatch(r"\S*[\d@]\S*", value) for value in values)
