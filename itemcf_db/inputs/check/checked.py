"""Staged rows whose id types are settled and whose bad rows are counted, and the forms in which they are written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import MOST_KINDS, IdType
from itemcf_db.inputs.check.bad_rows import BadRows, Problem
from itemcf_db.inputs.check.identifiers import IdColumn
from itemcf_db.inputs.table import BATCH_ROWS, Table
from itemcf_db.workspace import Workspace

LAST_FIRST = "part DESC, line DESC"


class Part(NamedTuple):
    table: Table
    roles: dict[str, int]


class Staged(NamedTuple):
    """The rows are the view `staged`."""

    space: Workspace
    parts: list[Part]
    id_roles: tuple[str, ...]
    problems: list[Problem]
    shown: dict[str, str]
    """SQL for each role's value as it was given."""


@dataclass(frozen=True, kw_only=True)
class Checked:
    staged: Staged
    bad_rows: BadRows
    ids: list[IdColumn]
    types: dict[str, IdType]
    rows: int
    skipped: int

    @property
    def columns(self) -> dict[str, str]:
        """Which column was taken for each role."""
        taken: dict[str, dict[str, None]] = {}
        for table, roles in self.staged.parts:
            for role, column in roles.items():
                taken.setdefault(role, {})[table.describe(column)] = None
        return {role: " or ".join(names) for role, names in taken.items()}

    def ratings(self) -> Iterator[pa.RecordBatch]:
        """User, item, rating and time, sorted. A repeated pair keeps its latest time, or else its last row."""
        return self._once_each(self._sorted(["value", "moment"], self._usable, "moment DESC NULLS LAST", LAST_FIRST))

    def events(self) -> Iterator[pa.RecordBatch]:
        """The columns of `events`, sorted by pair."""
        return self._sorted(["kind", "value", "moment", "basket_text"], self._usable)

    def items(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        """The id and these columns of `items`. Of a repeated id: its last row, last tags and commonest title."""
        of_item = f"PARTITION BY {self.ids[0].value(self.types['item'])}"
        counted = f"(SELECT *, count(title) OVER ({of_item}, title) AS uses FROM {self._usable})"
        title = f"first(title) OVER ({of_item} ORDER BY uses DESC, {LAST_FIRST}) AS title"
        tags = f"first(tags) OVER ({of_item} ORDER BY len(tags) = 0, {LAST_FIRST}) AS tags"
        selected = [{"title": title, "tags": tags}.get(name, name) for name in columns]
        return self._once_each(self._sorted(selected, counted, LAST_FIRST))

    def pairs(self) -> pa.Table:
        """Every row's ids, in the source's order."""
        return self.staged.space.engine.sql(f"SELECT {self._ids} FROM staged ORDER BY part, line").to_arrow_table()

    def tally(self) -> list[tuple[str, int, int, int, int]]:
        """For each kind of event: its rows, and those of guests, with an amount below 0, and with one of 0."""
        return self.staged.space.engine.execute(
            f"""SELECT kind, count(*), count_if(user_number IS NULL AND user_text IS NULL), count_if(value < 0),
                       count_if(value = 0)
                FROM {self._usable} GROUP BY kind LIMIT {MOST_KINDS + 1}"""
        ).fetchall()

    @property
    def _usable(self) -> str:
        return f"staged WHERE {self.bad_rows.first_problem} IS NULL" if self.skipped else "staged"

    @property
    def _ids(self) -> str:
        return ", ".join(f"{column.value(self.types[column.role])} AS {column.role}_id" for column in self.ids)

    def _sorted(self, columns: list[str], rows: str, *then_by: str) -> Iterator[pa.RecordBatch]:
        """The sort starts at once. Reading its result hands disk and memory back for the server's use."""
        engine, folder = self.staged.space
        order = ", ".join([*(f"{role}_id" for role in self.types), *then_by])
        query = f"SELECT {', '.join([self._ids, *columns])} FROM {rows} ORDER BY {order}"
        ordered = engine.sql(query).to_arrow_reader(BATCH_ROWS)

        def releasing() -> Iterator[pa.RecordBatch]:
            for batch in ordered:
                for path in folder.glob("staged-*/*"):  # a sort gives its first row only when it has read the last
                    path.unlink()
                yield batch
            engine.close()

        return releasing()

    def _once_each(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """The first row of each run of equal ids. In a sorted stream this is far cheaper than DISTINCT ON."""
        previous = None
        for batch in filter(len, batches):
            key = batch.select(range(len(self.ids)))
            differs = reduce(pc.or_, (pc.not_equal(column[1:], column[:-1]) for column in key.columns))
            first_differs = pa.array([key[:1].to_pylist() != previous])
            previous = key[-1:].to_pylist()
            yield batch.filter(pa.concat_arrays([first_differs, differs]))


def check(staged: Staged, types: dict[str, IdType] | None, *, skip_bad: bool) -> Checked:
    """Settles the id types, unless they are given, and refuses bad rows."""
    checked = _survey(staged, staged.problems, types)
    if misfits := [found for column in checked.ids for found in column.misfits(checked.types[column.role])]:
        checked = _survey(staged, staged.problems + misfits, checked.types)
    if checked.skipped and not (skip_bad and checked.rows):
        raise checked.bad_rows.refusal(checked.skipped, checked.rows)
    if not checked.rows:
        raise ItemCFError(f"{staged.parts[0].table.label} has a header but no rows. There is nothing to load.")
    return checked


def _survey(staged: Staged, problems: list[Problem], types: dict[str, IdType] | None) -> Checked:
    bad_rows = BadRows(staged.space.engine, [part.table for part in staged.parts], problems, staged.shown)
    surveys = ", ".join(map(IdColumn.survey, staged.id_roles))
    query = f"SELECT {bad_rows.first_problem} IS NULL, count(*), {surveys} FROM staged GROUP BY 1"
    groups = {usable: rest for usable, *rest in staged.space.engine.execute(query).fetchall()}
    rows, *looks = groups.get(True, [0, *[[False] * 3] * 2])
    ids = [
        IdColumn(role, *look, strings=any(roles.get(role) in table.string_columns for table, roles in staged.parts))
        for role, look in zip(staged.id_roles, looks, strict=False)
    ]
    types = {column.role: types[column.role] if types else column.natural_type for column in ids}
    return Checked(staged=staged, bad_rows=bad_rows, ids=ids, types=types, rows=rows, skipped=groups.get(False, [0])[0])
