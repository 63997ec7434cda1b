"""Opens whatever the caller gave as tables."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.formats import delimited, frames, json_text, matrices, records, text, unpacking
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.inputs.table import Table
from itemcf_db.workspace import Workspace


def open_tables(source: Any, wanted: Wanted, space: Workspace, encoding: str | None) -> Iterator[Table]:
    if _is_file(source):
        yield _open_file(source, wanted, space, encoding)
    elif frames.is_frame(source) or isinstance(source, Mapping):
        yield frames.table_of_frame(space, source, "the frame")
    elif names := getattr(getattr(source, "dtype", None), "names", None):  # NumPy records
        yield frames.table_of_frame(space, {name: source[name] for name in names}, "the records")
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        rest = iter(source)
        first = list(islice(rest, 1))
        if first and (_is_file(first[0]) or frames.is_frame(first[0])):
            for part in chain(first, rest):
                yield from open_tables(part, wanted, space, encoding)
        else:
            yield records.table_of_records("the rows", enumerate(chain(first, rest), 1), wanted)
    else:
        raise ItemCFError(f"Cannot load a {type(source).__name__}. Give a path, a frame, or a list of tuples.")


def _is_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) or hasattr(source, "readline")


def _open_file(source: Any, wanted: Wanted, space: Workspace, encoding: str | None) -> Table:
    path, label = unpacking.unpack(source, wanted.kind, space.folder)
    magic = unpacking.magic(path)
    if magic == b"PAR1":
        return frames.table_of_frame(space, path, label)
    if magic in (b"PK\3\4", b"\xd0\xcf\x11\xe0"):
        return records.table_of_workbook(path, label, wanted)
    if magic == b"%%Ma":
        return frames.table_of_frame(space, matrices.read_matrix_market(path, label), label)
    encoding = encoding or text.guess_encoding(path)
    with text.opened(path, label, encoding) as file:
        start = file.read(1000).lstrip("\ufeff")
        if re.match(r'\s*\[\s*\{\s*"', start):  # often all on one line
            return replace(json_text.table_of_array(label, start + file.read(), wanted), encoding=encoding)
    rest = text.read_chunks(path, label, encoding)
    line, first = next(rest, (1, "\n"))
    read = json_text.table_of_lines if re.match(r"""\s*\{\s*u?["']""", first) else delimited.table_of_lines
    return replace(read(label, first, chain([(line, first)], rest), wanted), encoding=encoding)
