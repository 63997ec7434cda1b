"""Reads ratings into arrays: all of them, some users' or some items'."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from psycopg import sql

from itemcf_db.arrays import NO_TIME, Array, Ratings, no_times, offsets
from itemcf_db.store.connection import binary, sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.schema.shape import Shape

SQL = sql_files.beside(__file__)
PART_BYTES = 24_000_000  # of the table, which is about 400,000 ratings
LISTED_PARTS = 4


class Snapshot(NamedTuple):
    user_ids: pa.Array
    item_ids: pa.Array
    ratings: Ratings

    def among(self, item_ids: pa.Array) -> "Snapshot":
        """With the items numbered as in `item_ids`, which holds them all."""
        if item_ids.equals(self.item_ids):
            return self
        items = binary.places(self.item_ids, item_ids)[self.ratings.items]
        return Snapshot(self.user_ids, item_ids, replace(self.ratings, items=items, item_count=len(item_ids)))


class _Part(NamedTuple):
    """A condition on the ratings."""

    condition: sql.Composable
    parameters: list[Any]


@dataclass(frozen=True)
class _Groups:
    """Ratings grouped by one id, with the other id as places in `member_ids`."""

    ids: pa.Array
    lengths: Array
    member_ids: pa.Array
    members: Array
    values: Array
    times: Array


@dataclass(frozen=True)
class Reader:
    """Parts are read side by side, with no common snapshot: see rewinding.py."""

    database: Database
    session: Session
    shape: Shape

    def everything(self, *, timed: bool) -> Snapshot:
        """Times are a quarter of the work, so it pays to look first whether there are any."""
        parts = self._read("user", self._ranges(), timed=timed and self._has_times())
        return _by_user(parts, binary.sorted_ids([part.member_ids for part in parts], self.shape.item_type))

    def of_users(self, user_ids: pa.Array, item_ids: pa.Array, *, timed: bool) -> Snapshot:
        """These users' ratings of these items."""
        return _by_user(self._read("user", self._listed("user", user_ids), timed=timed), item_ids)

    def of_items(self, wanted: pa.Array, item_ids: pa.Array) -> Snapshot:
        """Every rating of the wanted items, numbered as in `item_ids`."""
        parts = self._read("item", self._listed("item", wanted))
        user_ids = binary.sorted_ids([part.member_ids for part in parts], self.shape.user_type)
        users = np.concatenate([binary.places(part.member_ids, user_ids)[part.members] for part in parts])
        items = np.concatenate([np.repeat(binary.places(part.ids, item_ids), part.lengths) for part in parts])
        values = np.concatenate([part.values for part in parts])
        return Snapshot(user_ids, item_ids, Ratings.from_triples(users, items, values, len(item_ids)))

    def _has_times(self) -> bool:
        with self.session.glance():
            return bool(self.session.one(SQL["has_times"]))

    def _ranges(self) -> list[_Part]:
        """Ranges of users, of about equal size."""
        with self.session.glance():
            size = self.session.one(SQL["table_bytes"], self.session.name_of(self.session.tables.ratings))
            count = size // PART_BYTES + 1
            cuts = [cut for (cut,) in self.session.run(SQL["cuts"], [step / count for step in range(1, count)])]
        if not cuts:
            return [_Part(sql.SQL("true"), [])]
        return [
            _Part(sql.SQL("user_id < $1"), cuts[:1]),
            *(_Part(sql.SQL("user_id >= $1 AND user_id < $2"), [low, high]) for low, high in pairwise(cuts)),
            _Part(sql.SQL("user_id >= $1"), cuts[-1:]),
        ]

    def _listed(self, by: str, ids: pa.Array) -> list[_Part]:
        listed = binary.to_python(ids)
        size = len(listed) // LISTED_PARTS + 1
        column, key = sql.Identifier(f"{by}_id"), sql.Identifier(self.session.schema, f"{by}_key")
        condition = sql.SQL("{} = ANY ($1::{}[])").format(column, key)
        return [_Part(condition, [listed[start : start + size]]) for start in range(0, len(listed) or 1, size)]

    def _read(self, by: str, parts: list[_Part], *, timed: bool = False) -> list[_Groups]:
        member = "item" if by == "user" else "user"
        types = self.shape.id_types

        def read(session: Session, part: _Part) -> _Groups:
            with session.glance():
                session.run(SQL["by_index"])
                rows = session.run_binary(
                    SQL["groups"],
                    *part.parameters,
                    group=sql.Identifier(f"{by}_id"),
                    members=binary.packed(f"{member}_id", types[member]),
                    times=session.compose(SQL["times"]) if timed else sql.NULL,
                    wanted=part.condition,
                ).fetchall()
            ids, members, values, times = zip(*rows, strict=True) if rows else [()] * 4
            encoded = binary.unpack_ids(members, types[member]).dictionary_encode()
            return _Groups(
                ids=binary.to_arrow(ids, types[by]),
                lengths=np.fromiter(map(len, values), np.int64) // 8,
                member_ids=encoded.dictionary,
                members=encoded.indices.to_numpy(),
                values=binary.unpack_numbers(values, np.float64),
                times=binary.unpack_numbers(times, np.int64) if timed else no_times(sum(map(len, values)) // 8),
            )

        return self.database.share_out(self.session, read, parts)


def _by_user(parts: list[_Groups], item_ids: pa.Array) -> Snapshot:
    """Empties `parts`, letting each go as soon as it is copied."""
    user_ids = pa.concat_arrays([part.ids for part in parts])
    starts = offsets(np.concatenate([part.lengths for part in parts]))
    items, values = np.empty(starts[-1], np.int32), np.empty(starts[-1])
    has_times = any(part.times.max(initial=NO_TIME) > NO_TIME for part in parts)
    times = np.empty(starts[-1], np.int64) if has_times else no_times(starts[-1])
    end = len(items)
    while parts:
        part = parts.pop()
        span = slice(end - len(part.values), end)
        items[span] = binary.places(part.member_ids, item_ids)[part.members]
        values[span] = part.values
        if has_times:
            times[span] = part.times
        end = span.start
    pa.default_memory_pool().release_unused()
    ratings = Ratings(starts, items, values, times, len(item_ids))
    if items.min(initial=0) < 0:  # an item so new that it belongs to the next refresh
        ratings = ratings.where(items >= 0)
    return Snapshot(user_ids, item_ids, ratings)
