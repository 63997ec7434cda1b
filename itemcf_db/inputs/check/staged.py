"""Staged rows, and what the caller is told of those that cannot be loaded."""

import csv
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

import duckdb

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.table import BATCH_ROWS, LIST_SEPARATOR, Table
from itemcf_db.safe_text import for_spreadsheet
from itemcf_db.workspace import Workspace


class Problem(NamedTuple):
    test: str  # SQL that is true for a row that has it
    wrong: str  # goes on from "line 5"
    value: str = "NULL"  # SQL for the value to show
    advice: str = ""


class Part(NamedTuple):
    table: Table
    roles: dict[str, int]


@dataclass(frozen=True)
class Staged:
    """The rows are the view `staged`."""

    space: Workspace
    parts: list[Part]
    id_roles: tuple[str, ...]
    problems: list[Problem]
    shown: dict[str, str]
    """SQL for each role's value as it was given."""

    @property
    def first_problem(self) -> str:
        """SQL for the number of a row's first problem, or NULL."""
        return f"CASE {' '.join(f'WHEN {problem.test} THEN {at}' for at, problem in enumerate(self.problems))} END"

    def refusal(self, bad: int, good: int) -> ItemCFError:
        part, line, number, *values = self._select([p.value for p in self.problems], "LIMIT 1").fetchall()[0]
        table, problem = self.parts[part].table, self.problems[number]
        value = (values[number] or "").replace(LIST_SEPARATOR, " ").strip(" ")
        sentences = [
            f"In {table.label}, {table.unit} {line} {problem.wrong}" + (f": {value!r:.80}." if value else "."),
            problem.advice,
            f"{bad:,} of {bad + good:,} rows cannot be loaded, so nothing was written.",
            "Correct them, or pass --skip-bad (skip_bad=True) to load the rest." if good else "",
        ]
        return ItemCFError(" ".join(filter(None, sentences)))

    def write_bad_rows(self, path: Path | None) -> Path:
        """With no path, a new file in the current folder."""
        names = (Path(f"itemcf-rejects{f'-{number}' if number > 1 else ''}.csv") for number in count(1))
        path = path or next(name for name in names if not name.exists())
        try:
            with path.open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file)
                writer.writerow(["source", "line", "problem", *self.shown])
                bad = self._select(list(self.shown.values()))
                while rows := bad.fetchmany(BATCH_ROWS):
                    for part, line, number, *values in rows:
                        cells = self.parts[part].table.label, line, self.problems[number].wrong, *values
                        writer.writerow(map(for_spreadsheet, cells))
        except OSError as error:
            raise ItemCFError(f"Cannot write {path}: {error.strerror}. Give another path with --rejects.") from None
        return path

    def _select(self, columns: list[str], limit: str = "") -> duckdb.DuckDBPyConnection:
        return self.space.engine.execute(
            f"""SELECT part, line, {self.first_problem} AS problem, {", ".join(columns)} FROM staged
                WHERE problem IS NOT NULL ORDER BY part, line {limit}"""
        )
