"""Prints results as tables, JSON or CSV, and progress on a terminal's stderr."""

import csv
import json
import math
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, is_dataclass
from datetime import datetime
from decimal import Decimal
from itertools import zip_longest
from typing import Any

import click
from rich.cells import cell_len, chop_cells

from itemcf_db.safe_text import for_spreadsheet, for_terminal

GAP = "   "  # between a table's columns
NARROWEST_FOLD = 12


class ProgressBar:
    """Appears at the first report, so commands that report nothing do not pay for it."""

    def __init__(self) -> None:
        self._bar: Any = None

    def report(self, stage: str, done: int, total: int | None) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

            columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
            self._bar = Progress(
                "{task.description}", *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.add_task(stage, total=None)
            self._bar.start()
        self._bar.tasks[0].total = total
        self._bar.update(0, description=stage, completed=done)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


@contextmanager
def progress_bar() -> Iterator[ProgressBar]:
    bar = ProgressBar()
    try:
        yield bar
    finally:
        bar.close()


@dataclass(frozen=True)
class Output:
    format: str
    bar: ProgressBar

    def refuse_json_for(self, file: str | None) -> None:
        if file == "-" and self.format == "json":
            raise click.UsageError("These rows are printed as CSV. Leave --json out, or name a file.")

    def say(self, text: str) -> None:
        """Words for a person. They go to stderr when stdout is for a program."""
        self.bar.close()
        print(for_terminal(text), file=sys.stdout if self.format == "table" else sys.stderr)

    def record(self, record: Any, *summary: str) -> None:
        """One result: the summary for a person, or the whole of it for a program."""
        self.bar.close()
        if self.format == "json":
            _print_json(_plain(record))
        elif self.format == "csv" or not summary:
            self.rows([record])
        else:
            for line in filter(None, summary):
                self.say(line)

    def rows(self, records: Iterable[Any], title: str | None = None, columns: Sequence[str] = ()) -> None:
        """`columns` is the header to show if there are no rows."""
        listed = list(map(_plain, records))
        self.grid(list(listed[0] if listed else columns), [list(row.values()) for row in listed], title)

    def grid(self, names: list[str], rows: Sequence[Sequence[Any]], title: str | None = None) -> None:
        self.bar.close()
        if self.format == "json":
            if repeated := [name for name in names if names.count(name) > 1]:
                raise click.UsageError(f"JSON cannot hold two columns named {repeated[0]!r}. Rename one with AS.")
            _print_json([dict(zip(names, row, strict=True)) for row in rows])
        elif self.format == "csv":
            csv.writer(sys.stdout, lineterminator="\n").writerows(map(_csv_cell, row) for row in (names, *rows))
        else:
            _print_table(names, rows, title)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _plain(record: Any) -> Mapping[str, Any]:
    return asdict(record) if is_dataclass(record) and not isinstance(record, type) else dict(record)


def _print_json(value: Any) -> None:
    print(
        json.dumps(_for_json(value), indent=2, default=lambda v: v.isoformat() if isinstance(v, datetime) else str(v))
    )


def _for_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _for_json(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(member) for member in value]
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        return str(Decimal(value))  # as PostgreSQL's to_json has it
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value


def _csv_cell(value: Any) -> Any:
    if isinstance(value, Decimal):
        return f"{value:f}"
    value = for_spreadsheet(json.dumps(_for_json(value), default=str) if isinstance(value, dict | list) else value)
    return for_terminal(value) if isinstance(value, str) and sys.stdout.isatty() else value


def _print_table(names: list[str], rows: Sequence[Sequence[Any]], title: str | None) -> None:
    """Rich's own Table takes half a millisecond a row."""
    shown = [at for at, name in enumerate(names) if name != "title" or any(row[at] for row in rows)]
    texts = [[for_terminal(_table_cell(row[at])) for at in shown] for row in (names, *rows)]
    widths = _fitted([max(map(cell_len, column)) for column in zip(*texts, strict=True)])
    are_numbers = [any(isinstance(row[at], int | float | Decimal) for row in rows) for at in shown]
    header, *lines = [_table_row(cells, widths, are_numbers) for cells in texts]
    if title:
        click.secho(f"\n{for_terminal(title)}", bold=True)
    click.secho(header, bold=True)
    click.echo(GAP.join("-" * width for width in widths))
    click.echo("\n".join(lines) if rows else "(no rows)")


def _fitted(widths: list[int]) -> list[int]:
    """On a terminal, the widest columns give way until a row fits."""
    if not sys.stdout.isatty():
        return widths
    room = shutil.get_terminal_size().columns - len(GAP) * (len(widths) - 1)
    widest = room
    while widest > NARROWEST_FOLD and sum(min(width, widest) for width in widths) > room:
        widest -= 1
    return [min(width, max(widest, NARROWEST_FOLD)) for width in widths]


def _table_row(cells: list[str], widths: list[int], are_numbers: list[bool]) -> str:
    def padded(text: str, width: int, is_number: bool) -> str:
        padding = " " * (width - cell_len(text))
        return padding + text if is_number else text + padding

    folded = [chop_cells(text, width or 1) for text, width in zip(cells, widths, strict=True)]
    lines = (GAP.join(map(padded, parts, widths, are_numbers)) for parts in zip_longest(*folded, fillvalue=""))
    return "\n".join(line.rstrip() for line in lines)


def _table_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 0.00005 else f"{value:.4f}"
    if isinstance(value, Decimal):
        return f"{value:f}"
    return "" if value is None else str(_for_json(value) if isinstance(value, list) else value)
