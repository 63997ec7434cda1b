"""Writes relations and campaign lists to CSV, Parquet or a table."""

import csv
import io
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import Id
from itemcf_db.progress import Progress
from itemcf_db.safe_text import for_spreadsheet, for_terminal
from itemcf_db.store import exporting, serving
from itemcf_db.store.database import Database, Row
from itemcf_db.store.schema import Shape


def export(database: Database, shape: Shape, what: str, path: str | Path) -> int:
    if what not in exporting.RELATIONS:
        raise ItemCFError(f"Cannot export {what!r}. Choose one of: {', '.join(exporting.RELATIONS)}.")
    lines = exporting.copy_csv(database, shape, what, for_spreadsheets=not _is_parquet(path))
    return _write_file(lines, exporting.column_types(exporting.RELATIONS[what][1], shape), path)


def recommend_all(
    database: Database, shape: Shape, user_ids: list[Id] | None, request: serving.ListRequest,
    table: str | None, path: str | Path | None, replace: bool, progress: Progress,
) -> int:  # fmt: skip
    if (table is None) == (path is None):
        raise ItemCFError("Give either a table (--table) or a file (--output) for the lists.")
    users = exporting.all_users(database) if user_ids is None else user_ids
    written = 0

    def rows() -> Iterator[Row]:
        nonlocal written
        done = 0
        for batch_size, batch in serving.recommend_batches(database, users, request):
            yield from batch
            done, written = done + batch_size, written + len(batch)
            progress("recommending", done, len(users))

    if path is not None:
        types = exporting.column_types(exporting.LIST_COLUMNS, shape)
        _write_file(_csv_lines(list(types), rows(), not _is_parquet(path)), types, path)
    elif table is not None:
        exporting.write_table(database, shape, table, rows(), replace)
    return written


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A place to write, which takes the place of `path` only once it is whole."""
    target = Path(path).expanduser()
    try:
        if target.exists() and not target.is_file():  # a pipe or a device is written to, not replaced
            yield target
            return
        target = target.resolve()
        with tempfile.TemporaryDirectory(prefix=".itemcf-", dir=target.parent) as folder:
            partial = Path(folder) / "partial"
            yield partial
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
    except OSError as error:
        raise ItemCFError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None


def _is_parquet(path: str | Path) -> bool:
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".json", ".jsonl", ".gz", ".zip"):
        raise ItemCFError(f"Cannot write {suffix} files. End the name in .csv or .parquet.")
    return suffix in (".parquet", ".pq")


def _csv_lines(header: list[str], rows: Iterable[Row], for_spreadsheets: bool) -> Iterator[bytes]:
    line = io.StringIO()
    writer = csv.writer(line)
    yield ",".join(header).encode() + b"\r\n"
    for row in rows:
        writer.writerow(map(for_spreadsheet, row) if for_spreadsheets else row)
        yield line.getvalue().encode()
        line.seek(0)
        line.truncate()


def _write_file(lines: Iterator[bytes], types: dict[str, str], path: str | Path) -> int:
    """`lines` is CSV, header first. Returns the number of rows."""
    if os.fspath(path) == "-":
        if sys.stdout.isatty():
            lines = (for_terminal(line.decode().rstrip("\r\n")).encode() + b"\n" for line in lines)
        return sum(bool(sys.stdout.buffer.write(line)) for line in lines) - 1
    with replacing(path) as partial:
        if not _is_parquet(path):
            with partial.open("wb") as file:
                return sum(bool(file.write(line)) for line in lines) - 1
        from itemcf_db.inputs.workspace import workspace

        with workspace() as (engine, scratch):
            rows = _write_file(lines, types, scratch / "rows.csv")
            read = """SELECT * FROM read_csv($1, columns = $2, header = true, auto_detect = false,
                                             allow_quoted_nulls = false)"""
            relation = engine.sql(read, params=[str(scratch / "rows.csv"), types])
            if "tags" in types:
                split = f"if(tags = '', [], string_split(tags, '{exporting.TAG_SEPARATOR}'))"
                relation = relation.project(f"* REPLACE ({split} AS tags)")
            relation.write_parquet(str(partial))
            return rows
