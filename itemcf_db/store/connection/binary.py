"""PostgreSQL's binary format, to and from Arrow and NumPy, a column at a time."""

import selectors
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any, TypeAlias
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from psycopg import sql
from psycopg.pq.abc import PGconn

from itemcf_db.arrays import Array, offsets
from itemcf_db.ids import IdType
from itemcf_db.lookahead import one_ahead
from itemcf_db.store.connection.session import Session
from itemcf_db.store.connection.sql_files import name_list

HEADER, TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
PIECE = 2**17
NULL = b"\xff" * 4
ARROW_TYPES = {"bigint": pa.int64(), "text": pa.large_string(), "uuid": pa.binary(16)}
# A separator of NULL is none, and is quicker than an empty one.
PACK = {
    "bigint": "string_agg(int8send({}), NULL)",
    "uuid": "string_agg(uuid_send({}), NULL)",
    "text": r"string_agg(textsend({}), E'\\x00')",
    "bool": "string_agg(boolsend({}), NULL)",
    "int32": "string_agg(int4send({}), NULL)",
    "int64": "string_agg(int8send({}), NULL)",
    "time": "string_agg(timestamptz_send({}), NULL)",
    "float32": "string_agg(float4send({}), NULL)",
    "float64": "string_agg(float8send({}), NULL)",
}
FLOAT4_OID, INT4_OID, TEXT_OID = 700, 23, 25

Column: TypeAlias = Array | pa.Array
"""NumPy numbers, Arrow text with no NULL, or an Arrow array of fields."""


def fields(values: Any) -> pa.Array:
    """Each value as a field: its length, then its bytes. Takes NumPy numbers, or an Arrow array."""
    if isinstance(values, np.ndarray):
        return _records(values.dtype.itemsize, values)
    if pa.types.is_primitive(values.type):
        framed = fields(values.fill_null(0).to_numpy())
        return pc.if_else(values.is_valid(), framed, _bytes(NULL)) if values.null_count else framed
    raw = values.cast(pa.large_binary())
    return _join(_records(pc.binary_length(raw).fill_null(0).to_numpy().astype(np.int32)), raw).fill_null(NULL)


def as_column(values: Array | pa.Array) -> Column:
    """The form of `values` that `copy_in` sends soonest."""
    if isinstance(values, np.ndarray) or (pa.types.is_primitive(values.type) and not values.null_count):
        return np.asarray(values)
    return values if values.type == pa.string() and not values.null_count else fields(values)


def array_fields(elements: pa.Array, starts: Array, element_oid: int) -> pa.Array:
    """One field per run of `elements`, which are fields themselves."""
    bodies = pc.binary_join(pa.LargeListArray.from_arrays(starts, elements), _bytes(b""))
    sizes = pc.binary_length(bodies).to_numpy().astype(np.int32) + 20
    return _join(_records(sizes, 1, 0, element_oid, np.diff(starts).astype(np.int32), 1), bodies)


def copy_in(
    session: Session,
    table: sql.Identifier,
    names: Iterable[str],
    batches: Iterable[Sequence[Column]],
    *,
    freeze: bool = False,
) -> int:
    """COPY batches into the named columns of a table, and return the number of rows."""
    template = "COPY {table} ({columns}) FROM STDIN (FORMAT binary, FREEZE {freeze})"
    encoded = (_rows(columns) for columns in batches if len(columns[0]))
    with (
        session.copy(template, table=table, columns=name_list(names), freeze=sql.Literal(freeze)) as copy,
        closing(one_ahead(encoded)) as stream,
    ):
        copy.write(HEADER)
        for data in stream:
            for start in range(0, len(data), PIECE):
                copy.write(data[start : start + PIECE])
                _flush(session.driver.pgconn)
        copy.write(TRAILER)
    return copy.cursor.rowcount


def packed(column: str, kind: str) -> sql.Composed:
    """An SQL aggregate that packs a column into one value, which is much faster than rows.

    `kind` is an id type, for `unpack_ids`, or the name of a NumPy type, for `unpack_numbers`.
    """
    return sql.SQL(PACK[kind]).format(sql.Identifier(column))


def unpack_ids(packs: Sequence[bytes], id_type: IdType) -> pa.Array:
    if id_type == "bigint":
        return pa.array(unpack_numbers(packs, np.int64))
    if id_type == "uuid":
        joined = b"".join(packs)
        return pa.FixedSizeBinaryArray.from_buffers(pa.binary(16), len(joined) // 16, [None, pa.py_buffer(joined)])
    return pc.split_pattern(pa.array(packs, pa.large_string()), "\0").flatten()


def unpack_numbers(packs: Sequence[bytes], dtype: type) -> Array:
    """In Arrow's memory, which can be handed back to the system even where another thread took it."""
    packed = np.frombuffer(b"".join(packs), np.dtype(dtype).newbyteorder(">"))
    numbers: Array = np.frombuffer(pa.allocate_buffer(packed.nbytes), dtype)
    numbers[:] = packed
    return numbers


def to_arrow(ids: Sequence[Any], id_type: IdType) -> pa.Array:
    return pa.array([value.bytes for value in ids] if id_type == "uuid" else ids, ARROW_TYPES[id_type])


def conform(ids: pa.ChunkedArray, id_type: IdType) -> pa.Array:
    return ids.cast(ARROW_TYPES[id_type]).combine_chunks()


def to_python(ids: pa.Array) -> list[Any]:
    values: list[Any] = ids.to_pylist()
    return [UUID(bytes=value) for value in values] if ids.type == pa.binary(16) else values


def places(ids: pa.Array, among: pa.Array) -> Array:
    """Where each id is in `among`, or -1."""
    return np.asarray(pc.index_in(ids, value_set=among).fill_null(-1))


def sorted_ids(parts: Sequence[pa.Array], id_type: IdType) -> pa.Array:
    return pa.chunked_array(parts, ARROW_TYPES[id_type]).unique().sort()


def _rows(columns: Sequence[Column]) -> memoryview:
    """Adjacent columns of plain numbers become one record, which is several times quicker than a join."""
    parts: list[pa.Array] = []
    numbers: list[Array | int] = [np.full(len(columns[0]), len(columns), np.int16)]
    for values in columns:
        if isinstance(values, np.ndarray):
            numbers += [values.dtype.itemsize, values]
        elif values.type == pa.string():
            parts += [_records(*numbers, pc.binary_length(values).to_numpy()), values.cast(pa.large_binary())]
            numbers = []
        else:
            parts += [_records(*numbers), values] if numbers else [values]
            numbers = []
    parts += [_records(*numbers)] if numbers else []
    rows = _join(*parts) if len(parts) > 1 else parts[0]
    return memoryview(rows.buffers()[2])[: pc.sum(pc.binary_length(rows)).as_py()]


def _flush(connection: PGconn) -> None:
    """libpq would otherwise buffer all that the server has not yet read, however much that is."""
    while connection.flush():
        with selectors.DefaultSelector() as selector:
            selector.register(connection.socket, selectors.EVENT_WRITE)
            selector.select(timeout=1)
        connection.consume_input()


def _records(*columns: Array | int) -> pa.Array:
    """Big-endian records. A plain int is a constant 32-bit column."""
    length = max((len(column) for column in columns if not isinstance(column, int)), default=0)
    types = [">i4" if isinstance(column, int) else column.dtype.newbyteorder(">") for column in columns]
    records = np.empty(length, [(f"f{number}", dtype) for number, dtype in enumerate(types)])
    for number, column in enumerate(columns):
        records[f"f{number}"] = column
    starts = offsets(np.full(length, records.itemsize))
    return pa.Array.from_buffers(pa.large_binary(), length, [None, pa.py_buffer(starts), pa.py_buffer(records)])


def _bytes(value: bytes) -> pa.Scalar:
    return pa.scalar(value, pa.large_binary())


def _join(*parts: Any) -> pa.Array:
    return pc.binary_join_element_wise(*parts, _bytes(b""))
