"""Writes relations and campaign lists to CSV, Parquet or a table."""

import csv
import io
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import Id
from itemcf_db.jobs.pairs import read_pairs
from itemcf_db.progress import Progress
from itemcf_db.safe_text import for_spreadsheet, for_terminal
from itemcf_db.store import batches, exporting
from itemcf_db.store.connection.database import Database
from itemcf_db.store.ratings import census
from itemcf_db.store.schema.shape import Shape
from itemcf_db.workspace import workspace


@dataclass(frozen=True, kw_only=True)
class Campaign:
    """Whose lists to write, and where."""

    user_ids: list[Id] | None
    arguments: dict[str, Any]
    table: str | None
    output: str | Path | None
    replace: bool
    append: bool
    sent: Any
    sent_table: str | None
    connections: int


def export(database: Database, shape: Shape, what: str, path: str | Path) -> int:
    if what not in exporting.RELATIONS:
        raise ItemCFError(f"Cannot export {what!r}. Choose one of: {', '.join(exporting.RELATIONS)}.")
    relation = exporting.RELATIONS[what]
    lines = exporting.copy_csv(database, shape, relation, for_spreadsheets=not _is_parquet(path))
    return _write_file(lines, exporting.column_types(relation.columns, shape), path)


def recommend_all(database: Database, shape: Shape, campaign: Campaign, progress: Progress) -> int:
    if (campaign.table is None) == (campaign.output is None):
        raise ItemCFError("Give either a table (--table) or a file (--output) for the lists.")
    if campaign.append and (campaign.replace or campaign.table is None):
        raise ItemCFError("--append goes with --table, and not with --replace.")
    rows = _lists(database, campaign, _sent(database, shape, campaign), progress)
    if campaign.output is None:
        return exporting.write_table(
            database, shape, str(campaign.table), rows, replace=campaign.replace, append=campaign.append
        )
    types = exporting.column_types(exporting.LIST_COLUMNS, shape)
    return _write_file(_csv_lines(list(types), rows, not _is_parquet(campaign.output)), types, campaign.output)


def _sent(database: Database, shape: Shape, campaign: Campaign) -> dict[Id, list[Id]]:
    """The items that each user must not get again."""
    sent: dict[Id, list[Id]] = defaultdict(list)
    is_the_first_of_a_series = campaign.append and campaign.sent_table == campaign.table
    if campaign.sent_table is not None:
        sent |= exporting.read_sent(database, shape, campaign.sent_table, may_be_missing=is_the_first_of_a_series)
    if campaign.sent is not None and not (isinstance(campaign.sent, Sized) and len(campaign.sent) == 0):
        pairs = read_pairs(campaign.sent, shape.id_types)
        for user, item in zip(pairs["user_id"].to_pylist(), pairs["item_id"].to_pylist(), strict=True):
            sent[user].append(item)
    return sent


def _lists(
    database: Database, campaign: Campaign, sent: dict[Id, list[Id]], progress: Progress
) -> Iterator[Sequence[Any]]:
    """Over connections of its own, since the caller may be holding one to write the rows."""
    with closing(Database(database.url, database.schema, connections=campaign.connections)) as readers:
        users = campaign.user_ids
        if users is None:
            with readers.transaction() as session:
                users = census.all_users(session)
        done = 0
        for size, rows in batches.recommend_batches(readers, users, campaign.arguments, sent):
            yield from rows
            done += size
            progress("recommending", done, len(users))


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


def _csv_lines(header: list[str], rows: Iterable[Sequence[Any]], for_spreadsheets: bool) -> Iterator[bytes]:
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
        return _write_lines(lines, sys.stdout.buffer)
    with replacing(path) as partial:
        if not _is_parquet(path):
            with partial.open("wb") as file:
                return _write_lines(lines, file)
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


def _write_lines(lines: Iterator[bytes], file: BinaryIO) -> int:
    file.write(next(lines))
    rows = 0
    for line in lines:
        file.write(line)
        rows += 1
    return rows
