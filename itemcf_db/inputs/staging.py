"""Reads sources once, into files that DuckDB can check and sort in bounded memory."""

import csv
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import IdType
from itemcf_db.inputs import identifiers
from itemcf_db.inputs.columns import Wanted
from itemcf_db.inputs.identifiers import IdColumn
from itemcf_db.inputs.sources import open_tables
from itemcf_db.inputs.table import BATCH_ROWS, Table
from itemcf_db.safe_text import FORMULA, for_spreadsheet

Problem = tuple[str, str, str]
"""An SQL test; what is wrong, with any advice after a `|`; and SQL for the value to show."""

MEMORY_LIMIT = "768MB"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "") + "'"


@contextmanager
def workspace() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    with tempfile.TemporaryDirectory(prefix="itemcf-") as folder:
        options: dict[str, Any] = {
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": f"{folder}/spill",
            "threads": 2,
        }
        with duckdb.connect(config=options | {"autoinstall_known_extensions": False}) as engine:
            engine.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            try:
                yield engine, Path(folder)
            except (duckdb.IOException, duckdb.InvalidInputException, duckdb.OutOfMemoryException) as error:
                raise ItemCFError(f"The input cannot be read: {str(error).splitlines()[0]}") from error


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

    def assign(self, table: Table) -> dict[str, int]:
        return self.wanted.assign(table.label, table.names, len(table.cells), table.sample)

    def view_columns(self, part: int) -> str:
        return "*"

    def read(self, source: Any, encoding: str | None) -> None:
        for table in open_tables(source, self.wanted, self.engine, self.scratch, encoding):
            self.tables.append(table)
            self.roles.append(self.assign(table))
            self._copy(table, self.roles[-1], self.file(len(self.tables) - 1))
        parts = []
        for part in range(len(self.tables)):
            rows = f"FROM {self.file(part)} WHERE NOT noise"
            (last_line,) = self.one(f"SELECT coalesce(max(line), 0) {rows}")
            parts.append(f"SELECT {self.view_columns(part)}, {part} AS part, {last_line} AS last_line {rows}")
        self.engine.execute(f"CREATE VIEW staged AS {' UNION ALL '.join(parts)}")
        self.problems = [
            (
                "overflow",
                "has more values than there are columns|A value that holds the separator needs quotes.",
                "NULL",
            ),
            *(problem for role in self.wanted.required for problem in identifiers.problems(role)),
        ]

    def check(self, types: dict[str, IdType] | None, skip_bad: bool) -> None:
        """Settle the id types, unless the schema has, and refuse bad rows."""
        self._survey()
        self.types = {role: types[role] if types else column.natural_type for role, column in self.ids.items()}
        if any(self.types[role] not in ("text", column.natural_type) for role, column in self.ids.items()):
            self.problems += [found for role, column in self.ids.items() for found in column.misfits(self.types[role])]
            self._survey()
        if self.skipped and not (skip_bad and self.rows):
            raise self._refusal(skip_bad)
        if not self.rows:
            raise ItemCFError(f"{self.tables[0].label} has a header but no rows. There is nothing to load.")

    def columns_taken(self) -> dict[str, str]:
        taken: dict[str, dict[str, None]] = {}
        for table, roles in zip(self.tables, self.roles, strict=True):
            for role, column in roles.items():
                taken.setdefault(role, {})[table.describe(column)] = None
        return {role: ", ".join(names) for role, names in taken.items()}

    def write_rejects(self, path: Path | None) -> Path:
        """With no path, a new file in the current folder."""
        names = (Path(f"itemcf-rejects{f'-{number}' if number > 1 else ''}.csv") for number in count(1))
        path = path or next(name for name in names if not name.exists())
        try:
            with path.open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file)
                writer.writerow(["source", "line", "problem", *self.shown()])
                bad = self._bad_rows(", ".join(self.shown().values()))
                while rows := bad.fetchmany(BATCH_ROWS):
                    for part, line, problem, *values in rows:
                        cells = (
                            self.tables[part].label,
                            line,
                            self.problems[problem][1].split("|")[0],
                            *values,
                        )
                        writer.writerow(map(for_spreadsheet, cells))
        except OSError as error:
            raise ItemCFError(f"Cannot write {path}: {error.strerror}. Give another path with --rejects.") from None
        return path

    def shown(self) -> dict[str, str]:
        """SQL for each role's value as it was given."""
        return {role: identifiers.shown(role) for role in self.wanted.required}

    def usable(self, columns: str, order: str) -> Iterator[pa.RecordBatch]:
        """The usable rows' ids and `columns`, keeping only the first row, in `order`, of each id or pair."""
        keys = [f"{role}_id" for role in self.ids]
        where = f"WHERE {self._problem()} IS NULL" if self.skipped else ""
        query = f"""SELECT {self._ids()}, {columns} FROM staged {where}
                    ORDER BY {", ".join(keys)}, {order} part DESC, line DESC"""
        return _without_repeats(self.engine.sql(query).to_arrow_reader(BATCH_ROWS), keys)

    def ids_in_order(self) -> pa.Table:
        """Every row's ids, in the source's order."""
        return self.engine.sql(f"SELECT {self._ids()} FROM staged ORDER BY part, line").to_arrow_table()

    def one(self, query: str) -> tuple[Any, ...]:
        return self.engine.execute(query).fetchall()[0]

    def file(self, part: int) -> str:
        return literal(str(self.scratch / f"staged-{part}.parquet"))

    def _copy(self, table: Table, roles: dict[str, int], file: str) -> None:
        cells, texts = [], dict.fromkeys(self.wanted.names, "NULL::VARCHAR")
        for role, column in roles.items():
            cells.append(f"{table.cells[column] if table.typed else _tidied(table.cells[column])} AS _{role}")
            texts[role] = f"CASE WHEN strlen(_{role}) > 0 THEN _{role} END"
        # Blank rows, code fences, and the header again where files were joined end to end.
        noise = f"coalesce({', '.join(self.wanted.names)}) IS NULL AND overflow IS NOT TRUE"
        if not table.typed:
            noise += f" OR prefix({self.wanted.required[0]}, '```')"
            if table.names:
                noise += " OR " + " AND ".join(f"{role} = {literal(table.names[at])}" for role, at in roles.items())
        steps = {"noise": f"({noise}) IS TRUE"}
        for role in self.wanted.required:
            steps |= identifiers.staged(role)
        steps |= self.staged_columns(table, roles)
        # One subquery per step: DuckDB would work out an alias again wherever it is used.
        query = f"SELECT {', '.join(cells)}, {table.line} AS line, {table.overflow} AS overflow FROM source"
        for name, step in (texts | steps).items():
            query = f'SELECT *, {step} AS "{name}" FROM ({query})'
        kept = ", ".join(name for name in steps if not name.startswith("_"))
        options = "FORMAT parquet, COMPRESSION uncompressed, PRESERVE_ORDER false, DICTIONARY_SIZE_LIMIT 0"
        self.engine.register("source", table.rows)
        self.engine.execute(f"COPY (SELECT line, overflow, {kept} FROM ({query})) TO {file} ({options})")
        self.engine.unregister("source")
        if table.failures:
            raise table.failures[0]

    def _ids(self) -> str:
        return ", ".join(f"{column.value(self.types[role])} AS {role}_id" for role, column in self.ids.items())

    def _problem(self) -> str:
        return f"CASE {' '.join(f'WHEN {test} THEN {at}' for at, (test, _, _) in enumerate(self.problems))} END"

    def _survey(self) -> None:
        surveys = ", ".join(map(IdColumn.survey, self.wanted.required))
        found = self.engine.execute(f"SELECT {self._problem()} IS NULL, count(*), {surveys} FROM staged GROUP BY 1")
        groups = {usable: rest for usable, *rest in found.fetchall()}
        self.rows, *looks = groups.get(True, [0, *[False] * 4])
        self.skipped = groups.get(False, [0])[0]
        for at, role in enumerate(self.wanted.required):
            strings = any(roles[role] in t.string_columns for t, roles in zip(self.tables, self.roles, strict=True))
            self.ids[role] = IdColumn(role, looks[2 * at], looks[2 * at + 1], strings)

    def _bad_rows(self, columns: str, limit: str = "") -> duckdb.DuckDBPyConnection:
        return self.engine.execute(
            f"""SELECT part, line, {self._problem()} AS problem, {columns} FROM staged
                WHERE problem IS NOT NULL ORDER BY part, line {limit}"""
        )

    def _refusal(self, skip_bad: bool) -> ItemCFError:
        values = ", ".join(shown for _, _, shown in self.problems)
        part, line, problem, *shown = self._bad_rows(values, "LIMIT 1").fetchall()[0]
        table, (wrong, _, advice) = self.tables[part], self.problems[problem][1].partition("|")
        sentences = [
            f"In {table.label}, {table.unit} {line} {wrong}"
            + (f": {shown[problem]!r:.80}." if shown[problem] else "."),
            advice,
            f"{self.skipped:,} of {self.skipped + self.rows:,} rows cannot be loaded, so nothing was written.",
            "Correct them, or pass --skip-bad to load the rest." if self.rows and not skip_bad else "",
        ]
        return ItemCFError(" ".join(filter(None, sentences)))


def _tidied(cell: str) -> str:
    """SQL for a cell without spaces around it or an apostrophe from `export`."""
    escape = literal(f"^'({FORMULA})")
    return rf"if(tidy, {cell}, regexp_replace(trim({cell}, ' ' || chr(9) || chr(160)), {escape}, '\1'))"


def _without_repeats(batches: Iterable[pa.RecordBatch], keys: list[str]) -> Iterator[pa.RecordBatch]:
    """The first row of each run of equal keys. In a sorted stream this is far cheaper than DISTINCT ON."""
    previous = None
    for batch in filter(len, batches):
        key = batch.select(keys)
        differs = reduce(pc.or_, (pc.not_equal(column[1:], column[:-1]) for column in key.columns))
        first_differs = pa.array([key[:1].to_pylist() != previous])
        previous = key[-1:].to_pylist()
        yield batch.filter(pa.concat_arrays([first_differs, differs]))
