"""Tables from JSON Lines, and from a JSON array."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.json

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.formats.records import as_rows, refuse_a_late_key, table_of_records
from itemcf_db.inputs.formats.text import Chunks
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.inputs.table import SAMPLE_ROWS, Batch, Batches, Table, batches_of_rows


def table_of_array(label: str, whole: str, wanted: Wanted) -> Table:
    try:
        records = json.loads(whole)
    except (ValueError, RecursionError) as error:
        raise ItemCFError(f"{label} starts as a JSON array, but is not one: {error}. Check that it is whole.") from None
    return table_of_records(label, enumerate(records, 1), wanted)


def table_of_lines(label: str, first_chunk: str, chunks: Chunks, wanted: Wanted) -> Table:
    head = table_of_records(label, islice(_records(label, 1, first_chunk), SAMPLE_ROWS), wanted)
    keys = head.names or []

    def read(places: Sequence[int]) -> Batches:
        """Arrow reads a chunk whose types are as in the rows before. JSON need not keep to them."""
        latest = next(head.read(places))
        for line, chunk in chunks:
            if rows := _typed_like(pa.schema({keys[at]: latest.columns[at].type for at in places}), chunk):
                refuse_a_late_key(label, rows.column_names, keys, wanted)
                lines = pa.array(np.arange(line, line + len(rows)))
                yield Batch(lines, {at: rows[keys[at]].combine_chunks() for at in places})
                continue
            records = as_rows(label, _records(label, line, chunk), wanted, keys)
            for latest in batches_of_rows(records, len(keys), places):
                yield latest

    return replace(head, read=read, unit="line")


def _typed_like(schema: pa.Schema, chunk: str) -> pa.Table | None:
    text = pa.py_buffer(chunk.encode())
    try:
        rows = pa.json.read_json(
            pa.BufferReader(text),
            pa.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
            pa.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="infer"),
        )
    except pa.ArrowInvalid:
        return None
    return rows if len(rows) == chunk.count("\n") else None  # or its line numbers would be wrong


def _records(label: str, first_line: int, chunk: str) -> Iterator[tuple[int, object]]:
    for line, text in enumerate(chunk.split("\n"), first_line):
        try:
            if text.strip():
                yield line, json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ItemCFError(
                f"Line {line:,} of {label} is not JSON ({getattr(error, 'msg', 'too deep or too long')}): "
                f"{text!r:.80}. JSON Lines holds one whole object per line."
            ) from None
