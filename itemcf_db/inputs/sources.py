"""Opens whatever the caller gave as tables."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import duckdb

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs import delimited, records
from itemcf_db.inputs.columns import Wanted
from itemcf_db.inputs.frames import is_frame, table_of_frame
from itemcf_db.inputs.header import table_below_header
from itemcf_db.inputs.matrices import from_matrix_market
from itemcf_db.inputs.table import Table
from itemcf_db.inputs.text import guess_encoding, read_chunks
from itemcf_db.inputs.unpacking import magic, unpack
from itemcf_db.lookahead import one_ahead


def open_tables(
    source: Any, wanted: Wanted, engine: duckdb.DuckDBPyConnection, scratch: Path, encoding: str | None
) -> Iterator[Table]:
    if _is_file(source):
        with ExitStack() as until_read:
            yield _open_file(source, wanted, engine, scratch, encoding=encoding, until_read=until_read)
    elif is_frame(source) or isinstance(source, Mapping):
        yield table_of_frame(engine, source, "the frame")
    elif names := getattr(getattr(source, "dtype", None), "names", None):  # NumPy records
        yield table_of_frame(engine, {name: source[name] for name in names}, "the records")
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        rest = iter(source)
        first = list(islice(rest, 1))
        if first and (_is_file(first[0]) or is_frame(first[0])):
            for part in chain(first, rest):
                yield from open_tables(part, wanted, engine, scratch, encoding)
        else:
            yield records.table_of_records("the rows", enumerate(chain(first, rest), 1), from_callers_iterator=True)
    else:
        raise ItemCFError(f"Cannot load a {type(source).__name__}. Give a path, a frame, or a list of tuples.")


def _is_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) or hasattr(source, "readline")


def _open_file(
    source: Any,
    wanted: Wanted,
    engine: duckdb.DuckDBPyConnection,
    scratch: Path,
    *,
    encoding: str | None,
    until_read: ExitStack,
) -> Table:
    path, label = unpack(source, wanted.kind, scratch)
    if magic(path) == b"PAR1":
        link = scratch / f"{len(list(scratch.iterdir()))}.link"  # DuckDB would read * and [ in a name as a pattern
        link.symlink_to(path.resolve())
        return table_of_frame(engine, link, label)
    if magic(path) in (b"PK\3\4", b"\xd0\xcf\x11\xe0"):
        return records.table_of_workbook(path, label, wanted)
    encoding = encoding or guess_encoding(path, label)
    table = _open_text(read_chunks(path, label, encoding), label, wanted, until_read)
    return replace(table, encoding=encoding)


def _open_text(rest: Iterator[tuple[int, str]], label: str, wanted: Wanted, until_read: ExitStack) -> Table:
    line, first = next(rest, (1, "\n"))
    if first.startswith("%%"):
        first = from_matrix_market(label, first)
    chunks = chain([(line, first)], rest)
    if re.match(r'\s*\[\s*\{\s*"', first):
        return records.table_of_records(label, records.json_array(label, chunks))
    if re.match(r'\s*\{\s*"', first):
        return records.table_of_records(label, records.json_records(label, chunks), unit="line")
    cells = delimited.split_cells(chunks, delimited.find_separator(first, wanted))
    return table_below_header(label, until_read.enter_context(closing(one_ahead(cells))), wanted)
