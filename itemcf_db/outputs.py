"""Writes rows to CSV, Parquet or standard output. A file is never left half written."""

import csv
import io
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from itemcf_db.errors import ItemCFError
from itemcf_db.safe_text import for_spreadsheet, for_terminal
from itemcf_db.temporary_folder import removed_on_sigterm
from itemcf_db.workspace import workspace

TAG_SEPARATOR = "\x1f"  # in the CSV that becomes Parquet


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A place to write, which takes the place of `path` only once it is whole."""
    target = Path(path).expanduser()
    try:
        if target.exists() and not target.is_file():  # a pipe or a device is written to, not replaced
            yield target
            return
        target = target.resolve()
        with tempfile.TemporaryDirectory(prefix=".itemcf-", dir=target.parent) as folder, removed_on_sigterm(folder):
            partial = Path(folder) / "partial"
            yield partial
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
    except OSError as error:
        raise ItemCFError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None


def is_parquet(path: str | Path) -> bool:
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".tsv", ".json", ".jsonl", ".gz", ".zip"):
        raise ItemCFError(f"Cannot write {suffix} files. End the name in .csv or .parquet.")
    return suffix in (".parquet", ".pq")


def csv_lines(header: list[str], rows: Iterable[Sequence[Any]], for_spreadsheets: bool) -> Iterator[bytes]:
    line = io.StringIO()
    writer = csv.writer(line)
    yield ",".join(header).encode() + b"\r\n"
    for row in rows:
        writer.writerow(map(for_spreadsheet, row) if for_spreadsheets else row)
        yield line.getvalue().encode()
        line.seek(0)
        line.truncate()


def write_file(lines: Iterator[bytes], types: dict[str, str], path: str | Path) -> int:
    """`lines` is CSV, header first. Returns the number of rows."""
    if os.fspath(path) == "-":
        if sys.stdout.isatty():
            lines = (for_terminal(line.decode().rstrip("\r\n")).encode() + b"\n" for line in lines)
        return _write_lines(lines, sys.stdout.buffer)
    with replacing(path) as partial:
        if not is_parquet(path):
            with partial.open("wb") as file:
                return _write_lines(lines, file)
        with workspace() as (engine, scratch):
            rows = write_file(lines, types, scratch / "rows.csv")
            read = """SELECT * FROM read_csv($1, columns = $2, header = true, auto_detect = false,
                                             allow_quoted_nulls = false)"""
            relation = engine.sql(read, params=[str(scratch / "rows.csv"), types])
            if "tags" in types:
                split = f"if(tags = '', [], string_split(tags, '{TAG_SEPARATOR}'))"
                relation = relation.project(f"* REPLACE ({split} AS tags)")
            relation.write_parquet(str(partial))
            return rows


def _write_lines(lines: Iterator[bytes], file: BinaryIO) -> int:
    file.write(next(lines))
    rows = 0
    for line in lines:
        file.write(line)
        rows += 1
    return rows
