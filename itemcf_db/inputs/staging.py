"""Reads sources once, into files that DuckDB can check and sort in bounded memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import IdType
from itemcf_db.inputs import identifiers
from itemcf_db.inputs.bad_rows import BadRows, Problem
from itemcf_db.inputs.cells import BATCH_ROWS
from itemcf_db.inputs.columns import Wanted
from itemcf_db.inputs.identifiers import IdColumn
from itemcf_db.inputs.sources import open_tables
from itemcf_db.inputs.table import Table
from itemcf_db.inputs.text import UNREADABLE
from itemcf_db.inputs.workspace import literal, registered
from itemcf_db.safe_text import FORMULA


@dataclass
class Stage(ABC):
    """Subclasses say which columns to stage and what is wrong with a row. The rows are the view `staged`."""

    engine: duckdb.DuckDBPyConnection
    scratch: Path
    wanted: Wanted
    tables: list[Table] = field(default_factory=list)
    roles: list[dict[str, int]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    ids: dict[str, IdColumn] = field(default_factory=dict)
    types: dict[str, IdType] = field(default_factory=dict)
    rows: int = 0
    skipped: int = 0

    @abstractmethod
    def staged_columns(self, table: Table, roles: dict[str, int]) -> dict[str, str]:
        """Steps to stage besides the ids, from text columns named after the roles. Those with _ are not kept."""

    @abstractmethod
    def batches(self) -> Iterator[pa.RecordBatch]:
        """The usable rows, as they are to be written."""

    def assign(self, table: Table) -> dict[str, int]:
        return self.wanted.assign(table.label, table.names, len(table.cells), table.sample)

    def rows_for_steps(self, table: Table, roles: dict[str, int], plain: Path) -> Any:
        """The table's rows, less any that a subclass stages by a short cut, in the file `plain`."""
        return table.rows

    def excuse(self, role: str) -> str:
        """SQL that is true for a row that needs no id in this role."""
        return "false"

    def blanks(self, role: str, roles: dict[str, int]) -> str:
        """SQL for the values that stand for an empty cell."""
        return "('')"

    def view_columns(self, part: int) -> str:
        return "*"

    def shaped(self, table: Table) -> Table:
        return table

    def read(self, source: Any, encoding: str | None) -> None:
        for table in map(self.shaped, open_tables(source, self.wanted, self.engine, self.scratch, encoding)):
            self.tables.append(table)
            self.roles.append(self.assign(table))
            self._refuse_if_order_is_unclear()
            self._copy(table, self.roles[-1], len(self.tables) - 1)
        parts = []
        for part in range(len(self.tables)):
            rows = f"FROM {self.files(part)} WHERE noise IS NOT TRUE"
            (last_line,) = self.one(f"SELECT coalesce(max(line), 0) {rows}")
            parts.append(f"SELECT {self.view_columns(part)}, {part} AS part, {last_line} AS last_line {rows}")
        self.engine.execute(f"CREATE VIEW staged AS {' UNION ALL '.join(parts)}")
        self.problems = [
            Problem("damaged", "has a byte that is not UTF-8, unlike the rest of the file"),
            Problem(
                "overflow", "has more values than there are columns", advice="Quote a value that holds the separator."
            ),
            *(problem for role in self.wanted.required for problem in identifiers.problems(role, self.excuse(role))),
        ]

    def check(self, types: dict[str, IdType] | None, skip_bad: bool) -> None:
        """Settle the id types, unless the schema has, and refuse bad rows."""
        self._survey()
        self.types = {role: types[role] if types else column.natural_type for role, column in self.ids.items()}
        if misfits := [found for role, column in self.ids.items() for found in column.misfits(self.types[role])]:
            self.problems += misfits
            self._survey()
        if self.skipped and not (skip_bad and self.rows):
            raise self.bad_rows.refusal(self.skipped, self.rows)
        if not self.rows:
            raise ItemCFError(f"{self.tables[0].label} has a header but no rows. There is nothing to load.")

    def columns_taken(self) -> dict[str, str]:
        taken: dict[str, dict[str, None]] = {}
        for table, roles in zip(self.tables, self.roles, strict=True):
            for role, column in roles.items():
                taken.setdefault(role, {})[table.describe(column)] = None
        return {role: " or ".join(names) for role, names in taken.items()}

    @property
    def bad_rows(self) -> BadRows:
        return BadRows(self.engine, self.tables, self.problems)

    def shown(self) -> dict[str, str]:
        """SQL for each role's value as it was given."""
        return {role: identifiers.shown(role) for role in self.wanted.required}

    def usable(self, columns: str, order: str) -> Iterator[pa.RecordBatch]:
        """The usable rows' ids and `columns`, keeping only the first row, in `order`, of each id or pair."""
        return _without_repeats(self.in_order(columns, f", {order} part DESC, line DESC"), self._keys)

    def in_order(self, columns: str, then_by: str = "") -> Iterator[pa.RecordBatch]:
        """The usable rows' ids and `columns`, sorted by the ids.

        The sort starts at once. Reading the result ends the stage: it hands disk and memory back for the server's use.
        """
        query = f"SELECT {self._ids()}, {columns} FROM {self.usable_rows} ORDER BY {', '.join(self._keys)} {then_by}"
        return self._released(self.engine.sql(query).to_arrow_reader(BATCH_ROWS))

    @property
    def usable_rows(self) -> str:
        return f"staged WHERE {self.bad_rows.first_problem} IS NULL" if self.skipped else "staged"

    @property
    def _keys(self) -> list[str]:
        return [f"{role}_id" for role in self.ids]

    def ids_in_order(self) -> pa.Table:
        """Every row's ids, in the source's order."""
        return self.engine.sql(f"SELECT {self._ids()} FROM staged ORDER BY part, line").to_arrow_table()

    def one(self, query: str) -> tuple[Any, ...]:
        return self.engine.execute(query).fetchall()[0]

    def files(self, part: int) -> str:
        """SQL for one table's staged rows."""
        paths = ", ".join(literal(str(path)) for path in sorted(self.scratch.glob(f"staged-{part}-*")))
        return f"read_parquet([{paths}], union_by_name = true)"

    def _released(self, ordered: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        for number, batch in enumerate(ordered):
            if number == 0:  # a sort gives its first row only when it has read the last
                for path in self.scratch.glob("staged-*"):
                    path.unlink()
            yield batch
        self.engine.close()

    def _copy(self, table: Table, roles: dict[str, int], part: int) -> None:
        cells, texts = [], dict.fromkeys(self.wanted.names, "NULL::VARCHAR")
        for role, column in roles.items():
            cells.append(f"{table.cells[column] if table.typed else _tidied(table.cells[column])} AS _{role}")
            texts[role] = f"CASE WHEN _{role} NOT IN {self.blanks(role, roles)} THEN _{role} END"
        # Blank rows, code fences, and the header again where files were joined end to end.
        noise = f"coalesce({', '.join(self.wanted.names)}) IS NULL AND overflow IS NOT TRUE"
        if not table.typed:
            noise += f" OR prefix({self.wanted.required[0]}, '```')"
            if table.names:
                noise += " OR " + " AND ".join(f"{role} = {literal(table.names[at])}" for role, at in roles.items())
        is_damaged = " OR ".join(f"contains({role}, chr({ord(UNREADABLE)}))" for role in roles)
        steps = {"noise": f"({noise}) IS TRUE", "damaged": f"({is_damaged}) IS TRUE" if table.encoding else "false"}
        for role in self.wanted.required:
            steps |= identifiers.staged(role, table.typed)
        steps |= self.staged_columns(table, roles)
        # One subquery per step: DuckDB would work out an alias again wherever it is used.
        query = f"SELECT {', '.join(cells)}, {table.line} AS line, {table.overflow} AS overflow FROM {table.selection}"
        for name, step in (texts | steps).items():
            query = f'SELECT *, {step} AS "{name}" FROM ({query})'
        kept = ", ".join(name for name in steps if not name.startswith("_"))
        options = "FORMAT parquet, COMPRESSION uncompressed, PRESERVE_ORDER false"
        file = literal(str(self.scratch / f"staged-{part}-steps.parquet"))
        if table.from_callers_iterator:
            table.spool(self.scratch / f"spooled-{part}.arrows")
        rows = self.rows_for_steps(table, roles, self.scratch / f"staged-{part}-plain.parquet")
        with registered(self.engine, "source", rows):
            self.engine.execute(f"COPY (SELECT line, overflow, {kept} FROM ({query})) TO {file} ({options})")

    def _ids(self) -> str:
        return ", ".join(f"{column.value(self.types[role])} AS {role}_id" for role, column in self.ids.items())

    def _survey(self) -> None:
        surveys = ", ".join(map(IdColumn.survey, self.wanted.required))
        query = f"SELECT {self.bad_rows.first_problem} IS NULL, count(*), {surveys} FROM staged GROUP BY 1"
        groups = {usable: rest for usable, *rest in self.engine.execute(query).fetchall()}
        self.rows, *looks = groups.get(True, [0, *[[False] * 3] * 2])
        self.skipped = groups.get(False, [0])[0]
        for role, (numbers, with_gaps, uuids) in zip(self.wanted.required, looks, strict=False):
            strings = any(roles.get(role) in t.string_columns for t, roles in zip(self.tables, self.roles, strict=True))
            self.ids[role] = IdColumn(role, numbers, with_gaps, uuids, strings)

    def _refuse_if_order_is_unclear(self) -> None:
        """A file with no header may be the rest of the one before it, or be in the usual order."""
        first, last = self.tables[0], self.tables[-1]
        if first.names and not last.names and len(first.cells) == len(last.cells) and self.roles[0] != self.roles[-1]:
            raise ItemCFError(
                f"{last.label} has no header, and {first.label} is not in the usual order. "
                "Give the columns' positions, or load the files one by one."
            )


def _tidied(cell: str) -> str:
    """SQL for a cell without spaces around it or an apostrophe from `export`."""
    escape = literal(f"^'({FORMULA})")
    mended = rf"regexp_replace(trim({cell}, ' ' || chr(9) || chr(160)), {escape}, '\1')"
    # Most cells start with a letter or a digit and end in no blank, which is far quicker to see than to mend.
    blank_end = " OR ".join(f"suffix({cell}, chr({code}))" for code in (32, 9, 160))
    return f"if(tidy OR {cell} BETWEEN '(' AND '~' AND NOT ({blank_end}), {cell}, {mended})"


def _without_repeats(batches: Iterable[pa.RecordBatch], keys: list[str]) -> Iterator[pa.RecordBatch]:
    """The first row of each run of equal keys. In a sorted stream this is far cheaper than DISTINCT ON."""
    previous = None
    for batch in filter(len, batches):
        key = batch.select(keys)
        differs = reduce(pc.or_, (pc.not_equal(column[1:], column[:-1]) for column in key.columns))
        first_differs = pa.array([key[:1].to_pylist() != previous])
        previous = key[-1:].to_pylist()
        yield batch.filter(pa.concat_arrays([first_differs, differs]))
