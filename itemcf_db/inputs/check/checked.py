"""Staged rows whose id types are settled and whose bad rows are counted, and the forms in which they are written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from itemcf_db.ids import IdType
from itemcf_db.inputs.check import sorting
from itemcf_db.inputs.check.identifiers import IdColumn
from itemcf_db.inputs.check.staged import Staged
from itemcf_db.inputs.staging import using_up
from itemcf_db.spellings import MOST_KINDS

LAST_FIRST = "part DESC, line DESC"


@dataclass(frozen=True, kw_only=True)
class Checked:
    staged: Staged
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
        return self._sorted(self._usable, ["value", "moment"], f"moment DESC NULLS LAST, {LAST_FIRST}")

    def events(self) -> Iterator[pa.RecordBatch]:
        """The columns of `events`, sorted by pair."""
        return self._sorted(self._usable, ["kind", "value", "moment", "basket_text"])

    def items(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        """The id and these columns of `items`. Of a repeated id: its last row, last tags and commonest title."""
        counted = f"(SELECT *, count(title) OVER (PARTITION BY item_id, title) AS uses FROM {self._usable})"
        title = f"first(title) OVER (PARTITION BY item_id ORDER BY uses DESC, {LAST_FIRST}) AS title"
        tags = f"first(tags) OVER (PARTITION BY item_id ORDER BY len(tags) = 0, {LAST_FIRST}) AS tags"
        selected = [{"title": title, "tags": tags}.get(name, name) for name in columns]
        return self._sorted(counted, selected, LAST_FIRST)

    def pairs(self) -> pa.Table:
        """Every row's ids, in the source's order."""
        query = f"SELECT user_id, item_id FROM {self._usable} ORDER BY part, line"
        return self.staged.space.engine.sql(query).to_arrow_table()

    def tally(self) -> list[tuple[str, int, int, int, int]]:
        """For each kind of event: its rows, and those of guests, with an amount below 0, and with one of 0."""
        return self.staged.space.engine.execute(
            f"""SELECT kind, count(*), count(*) - count(user_id), count_if(value < 0), count_if(value = 0)
                FROM {self._usable} GROUP BY kind LIMIT {MOST_KINDS + 1}"""
        ).fetchall()

    @property
    def _usable(self) -> str:
        ids = ", ".join(f"{column.value(self.types[column.role])} AS {column.role}_id" for column in self.ids)
        is_usable = f"{self.staged.first_problem} IS NULL" if self.skipped else "true"
        return f"(SELECT *, {ids} FROM staged WHERE {is_usable})"

    def _sorted(self, rows: str, columns: list[str], first_by: str | None = None) -> Iterator[pa.RecordBatch]:
        space, ids = self.staged.space, [f"{role}_id" for role in self.types]
        return using_up(space, sorting.by_ids(space.engine, rows, ids, columns, first_by=first_by))


def check(staged: Staged, types: dict[str, IdType] | None, *, skip_bad: bool) -> Checked:
    """Settles the id types, unless they are given, and refuses bad rows."""
    checked = _survey(staged, types)
    if misfits := [found for column in checked.ids for found in column.misfits(checked.types[column.role])]:
        checked = _survey(replace(staged, problems=staged.problems + misfits), checked.types)
    if checked.skipped and not (skip_bad and checked.rows):
        raise checked.staged.refusal(checked.skipped, checked.rows)
    return checked


def _survey(staged: Staged, types: dict[str, IdType] | None) -> Checked:
    looks = ", ".join(f"{role} := {IdColumn.survey(role)}" for role in staged.id_roles)
    query = f"SELECT {staged.first_problem} IS NULL, struct_pack(rows := count(*), {looks}) FROM staged GROUP BY 1"
    groups = dict(staged.space.engine.execute(query).fetchall())
    good, bad = groups.get(True, {}), groups.get(False, {})
    strings = {role for table, roles in staged.parts for role, at in roles.items() if at in table.string_columns}
    ids = [IdColumn(role=role, strings=role in strings, **good.get(role, {})) for role in staged.id_roles]
    types = {column.role: types[column.role] if types else column.natural_type for column in ids}
    return Checked(staged=staged, ids=ids, types=types, rows=good.get("rows", 0), skipped=bad.get("rows", 0))
