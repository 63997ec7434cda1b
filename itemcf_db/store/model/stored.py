"""Reads parts of the stored model back into arrays, for a refresh."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from psycopg import sql
from sqlalchemy import Integer, Row

from itemcf_db.arrays import Array, Clock, ItemStats, Overall, Pairs
from itemcf_db.ids import IdType
from itemcf_db.store.connection import binary, sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.model import history

SQL = sql_files.beside(__file__)


def read_overall(session: Session, model: Row[Any]) -> Overall:
    row = history.read_clock(session)
    clock = Clock(ends=np.array(row.ends), weights=np.array(row.weights), half_life=row.half_life, now=row.now)
    return Overall.from_columns(model, clock)


def read_items(session: Session, id_type: IdType, also: pa.Array) -> tuple[pa.Array, ItemStats]:
    """Every stored item, and a blank entry for each of `also` that is new."""
    types = {name: column.dtype for name, column in vars(ItemStats.blank(0)).items()}
    packs = [binary.packed("item_id", id_type), *(binary.packed(name, kind.name) for name, kind in types.items())]
    ids, *columns = _packs(session.run_binary(SQL["items"], packs=sql.SQL(", ").join(packs)).fetchall()[0])

    stored_ids = binary.unpack_ids(ids, id_type)
    item_ids = binary.sorted_ids([stored_ids, also], id_type)
    places = binary.places(stored_ids, item_ids)
    stats = {name: np.zeros(len(item_ids), kind) for name, kind in types.items()}
    for target, column in zip(stats.values(), columns, strict=True):
        target[places] = binary.unpack_numbers(column, target.dtype.type)
    return item_ids, ItemStats(**stats)


def read_lists(
    session: Session, kind: str, item_ids: pa.Array, *, id_type: IdType, owners: Array, naming: Array
) -> Pairs:
    """The lists of the `owners`, and the lists that name any of `naming`. Columns that are NULL are left out."""
    if not len(owners) and not len(naming):
        return Pairs.none()
    types = _value_types(session, kind)
    packs = [binary.packed(name, id_type) for name in ("item_id", "neighbor_id")]
    packs += [binary.packed(name, dtype.__name__) for name, dtype in types.items()]
    found = session.run_binary(
        SQL["lists"],
        binary.to_python(item_ids.take(owners)),
        binary.to_python(item_ids.take(naming)),
        packs=sql.SQL(", ").join(packs),
        unnested=sql.SQL(", ").join(sql.SQL("unnest({0}) AS {0}").format(sql.Identifier(name)) for name in types),
        table=sql.Identifier(kind),
        id_type=sql.SQL(id_type),
    )
    ids, neighbors, *columns = _packs(found.fetchall()[0])
    return Pairs(
        binary.places(binary.unpack_ids(ids, id_type), item_ids),
        binary.places(binary.unpack_ids(neighbors, id_type), item_ids),
        {name: binary.unpack_numbers(pack, types[name]) for name, pack in zip(types, columns, strict=True) if pack},
    )


def read_digests(session: Session, table: str, role: str, id_type: IdType) -> tuple[pa.Array, Array]:
    """Each stored row's user or item, and its digest."""
    packs = sql.SQL(", ").join([binary.packed(f"{role}_id", id_type), binary.packed("digest", "int64")])
    ids, digests = _packs(session.run_binary(SQL["digests"], packs=packs, table=sql.Identifier(table)).fetchall()[0])
    return binary.unpack_ids(ids, id_type), binary.unpack_numbers(digests, np.int64)


def count_ratings_by(session: Session, user_ids: pa.Array) -> int:
    """How many ratings these users had when last read."""
    return int(session.one(SQL["ratings_by"], binary.to_python(user_ids)))


def read_extremes(session: Session) -> tuple[Array, Array]:
    """Each user's lowest and highest rating."""
    packs = sql.SQL(", ").join(binary.packed(name, "float64") for name in ("lowest", "highest"))
    lowest, highest = _packs(session.run_binary(SQL["extremes"], packs=packs).fetchall()[0])
    return binary.unpack_numbers(lowest, np.float64), binary.unpack_numbers(highest, np.float64)


def count_items_with_neighbors(session: Session) -> int:
    return int(session.one(SQL["items_with_neighbors"]))


def _value_types(session: Session, kind: str) -> dict[str, type]:
    columns = getattr(session.tables, kind).columns
    values = [column for column in columns if column.name not in ("item_id", "neighbor_ids", "digest")]
    return {column.name: np.int32 if isinstance(column.type.item_type, Integer) else np.float32 for column in values}


def _packs(row: Sequence[bytes | None]) -> list[list[bytes]]:
    """An aggregate over no values is NULL."""
    return [[] if pack is None else [pack] for pack in row]
