"""Reads the items' titles and tags, and the clusters that they are in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from psycopg import sql

from itemcf_db.arrays import Array, Catalogue
from itemcf_db.ids import IdType
from itemcf_db.store.connection import binary, sql_files
from itemcf_db.store.connection.session import Session

SQL = sql_files.beside(__file__)


class Texts(NamedTuple):
    """In the order of the ids."""

    item_ids: pa.Array
    titles: pa.Array
    tags: pa.Array
    is_available: Array

    def among(self, item_ids: pa.Array) -> Catalogue:
        items = binary.places(self.item_ids, item_ids)
        return Catalogue(
            items=items, titles=self.titles, tags=self.tags, is_available=self.is_available, item_count=len(item_ids)
        )


def read_texts(session: Session, id_type: IdType) -> Texts:
    columns = {"item_id": id_type, "title": "text", "tags": "text", "available": "bool"}
    ids, titles, tags, available = _read(session, "texts", columns)
    item_ids = binary.unpack_ids(ids, id_type)
    order = pc.sort_indices(item_ids)
    tag_lists = pc.split_pattern(binary.unpack_ids(tags, "text").take(order), "\x1f")
    is_available = binary.unpack_numbers(available, np.bool_)[order.to_numpy()]
    return Texts(item_ids.take(order), binary.unpack_ids(titles, "text").take(order), tag_lists, is_available)


def read_owners(session: Session, id_type: IdType) -> pa.Array:
    """The items that have content neighbours."""
    (ids,) = _read(session, "owners", {"item_id": id_type})
    return binary.unpack_ids(ids, id_type)


def read_clusters(session: Session, item_ids: pa.Array, id_type: IdType) -> tuple[Array, frozenset[int]]:
    """Each item's cluster or -1, and every id that is in use or has been named."""
    ids, packed = _read(session, "clusters", {"item_id": id_type, "cluster_id": "int32"})
    clusters = binary.unpack_numbers(packed, np.int32)
    named = [cluster for (cluster,) in session.run(SQL["named_clusters"])]
    own = np.append(clusters, -1)[binary.places(item_ids, binary.unpack_ids(ids, id_type))]
    return own, frozenset([*np.unique(clusters).tolist(), *named])


def followed_by(item_ids: pa.Array, others: Sequence[pa.Array]) -> pa.Array:
    """`item_ids` in their places, and then those of the others that are not among them."""
    return pa.concat_arrays([item_ids, *others]).unique()


def _read(session: Session, name: str, columns: dict[str, str]) -> list[list[bytes]]:
    packs = sql.SQL(", ").join(binary.packed(column, kind) for column, kind in columns.items())
    with session.glance():
        return [[] if pack is None else [pack] for pack in session.run_binary(SQL[name], packs=packs).fetchall()[0]]
