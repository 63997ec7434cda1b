"""Reads events into arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from psycopg import sql

from itemcf_db.arrays import Array
from itemcf_db.ids import IdType
from itemcf_db.store.connection import binary, sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.ratings.reading import Reader

SQL = sql_files.beside(__file__)
PART_PAGES = 4000  # about 400,000 events
GUEST, NO_BASKET = -1, 0
NUMBERS = {"is_guest": "bool", "time": "time", "basket": "int64", "amount": "float64"}


@dataclass(frozen=True, kw_only=True)
class EventLog:
    """Users, items and kinds are places in the ids beside them."""

    user_ids: pa.Array
    users: Array
    item_ids: pa.Array
    items: Array
    times: Array
    baskets: Array
    """A hash of the basket's id."""
    amounts: Array
    kind_names: pa.Array
    kinds: Array
    """These last two are empty unless all events were read."""


def basket_keys(baskets: Array, users: Array) -> Array:
    """Where each user's orders are numbered from 1, two users' first orders are not one basket."""
    return np.asarray(baskets + users)


def has_purchases(session: Session) -> bool:
    """True too while there are no events at all."""
    with session.glance():
        return bool(session.one(SQL["has_purchases"]))


def everything(reader: Reader) -> EventLog:
    return _read(reader, reader.session.compose(SQL["in_pages"]), _page_ranges(reader.session), {"kind": "text"})


def taken(reader: Reader, *, has_purchases: bool) -> EventLog:
    """The events by which somebody took an item and, with amounts below 0, gave it back within a basket."""
    return _read(reader, _taken_among(reader.session, "in_pages", has_purchases), _page_ranges(reader.session), {})


def taken_with(reader: Reader, item_ids: pa.Array, *, has_purchases: bool) -> EventLog:
    """As `taken`, of the users and the guests who took any of these items."""
    part = binary.to_python(item_ids), reader.shape.counts_events
    return _read(reader, _taken_among(reader.session, "with_items", has_purchases), [part], {})


def _taken_among(session: Session, rows: str, has_purchases: bool) -> sql.Composable:
    return session.compose(SQL["taken"], rows=session.compose(SQL[rows]), has_purchases=sql.Literal(has_purchases))


def _page_ranges(session: Session) -> list[tuple[str, str]]:
    with session.glance():
        pages = session.one(SQL["pages"], session.name_of(session.tables.events))
    return [(f"({first},0)", f"({first + PART_PAGES},0)") for first in range(0, pages, PART_PAGES)]


def _read(reader: Reader, rows: sql.Composable, parts: Sequence[tuple[Any, ...]], also: dict[str, str]) -> EventLog:
    shape = reader.shape
    columns = {"user_id": shape.user_type, "item_id": shape.item_type} | NUMBERS | also
    packs = sql.SQL(", ").join(binary.packed(name, kind) for name, kind in columns.items())

    def read(session: Session, part: tuple[Any, ...]) -> tuple[Any, ...]:
        with session.glance():
            return session.run_binary(SQL["packed"], *part, packs=packs, rows=rows).fetchall()[0]

    found = reader.database.share_out(reader.session, read, parts)
    packed = {name: [row[at] for row in found if row[at] is not None] for at, name in enumerate(columns)}
    del found
    user_ids, known_users = _encoded(packed.pop("user_id"), shape.user_type)
    item_ids, items = _encoded(packed.pop("item_id"), shape.item_type)
    kind_names, kinds = _encoded(packed.pop("kind", []), "text")
    users = np.full(len(items), GUEST, np.int32)
    users[~binary.unpack_numbers(packed.pop("is_guest"), np.bool_)] = known_users
    return EventLog(
        user_ids=user_ids,
        users=users,
        item_ids=item_ids,
        items=items,
        times=binary.unpack_numbers(packed.pop("time"), np.int64),
        baskets=binary.unpack_numbers(packed.pop("basket"), np.int64),
        kind_names=kind_names,
        kinds=kinds,
        amounts=binary.unpack_numbers(packed.pop("amount"), np.float64),
    )


def _encoded(packs: list[bytes], id_type: IdType) -> tuple[pa.Array, Array]:
    """The distinct values in order, and each row's place among them."""
    encoded = binary.unpack_ids(packs, id_type).dictionary_encode()
    ids = encoded.dictionary.sort()
    return ids, binary.places(encoded.dictionary, ids)[encoded.indices.to_numpy()]
