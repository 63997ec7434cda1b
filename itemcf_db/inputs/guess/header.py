"""Finds where a table starts among its first rows: below any title, and with or without a header."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.inputs.guess.vocabulary import DATE, NUMBER, column_values, mostly, plain_name, surely_names_users

HEADER_WITHIN = 50  # rows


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
    names = rows[start][1] if is_header else None
    sample = [cells for _, cells in rows[start + is_header :]]
    if names and _is_numbering(names):
        # pandas numbers unnamed columns, after a blank for its index. They are in the usual order.
        names = [""] * (not names[0]) + [*list(wanted.names)[:4], *names][: len(names) - (not names[0])]
    elif names:
        # A blank name above values in most rows is a column, as a frame's index is.
        names += [""] * (min(len(head[rows[start][0]]), _usual_width(sample)) - len(names))
    width = len(names) if names else _usual_width(sample, at_least=0.1)
    return Layout(names, sample, width, rows[start][0] + is_header)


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
    numbers = cells[not cells[0] :]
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
