"""Reads ratings into arrays: all of them, some users' or some items'."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import Array, Ratings, offsets
from itemcf_db.store import binary
from itemcf_db.store.database import Database
from itemcf_db.store.schema import Shape

PART_BYTES = 24_000_000  # of the table, which is about 400,000 ratings


@dataclass(frozen=True)
class Groups:
    """Ratings grouped by one id, with the other id as places in `member_ids`."""

    ids: pa.Array
    lengths: Array
    member_ids: pa.Array
    members: Array
    values: Array
    times: Array


def read_all(database: Database, shape: Shape) -> tuple[pa.Array, pa.Array, Ratings]:
    """User ids, item ids and ratings."""
    return _assemble(_read_ranges(database, shape, timed=False), shape)


def read_timed(database: Database, shape: Shape) -> tuple[pa.Array, pa.Array, Ratings, Array]:
    """read_all, and each rating's time in seconds, or -inf where it has none."""
    parts = _read_ranges(database, shape, timed=True)
    times = np.concatenate([part.times for part in parts])
    return *_assemble(parts, shape), times


def read_users(database: Database, shape: Shape, user_ids: pa.Array, item_ids: pa.Array) -> tuple[pa.Array, Ratings]:
    """These users' ratings of these items."""
    return _by_user(_read_listed(database, "user", shape, user_ids), item_ids)


def read_items(database: Database, shape: Shape, wanted: pa.Array, item_ids: pa.Array) -> tuple[pa.Array, Ratings]:
    """Every rating of the wanted items, and who gave them."""
    parts = _read_listed(database, "item", shape, wanted)
    user_ids = binary.sorted_ids([part.member_ids for part in parts], shape.user_type)
    users = np.concatenate([binary.places(part.member_ids, user_ids)[part.members] for part in parts])
    items = np.concatenate([np.repeat(binary.places(part.ids, item_ids), part.lengths) for part in parts])
    values = np.concatenate([part.values for part in parts])
    return user_ids, Ratings.from_triples(users, items, values, len(item_ids))


def _read_ranges(database: Database, shape: Shape, timed: bool) -> list[Groups]:
    """Ranges of users are read side by side.

    They need no common snapshot: a change that commits meanwhile stays in the log for the next refresh.
    """

    def read(bounds: tuple[Any, Any]) -> Groups:
        tests = {test: bound for test, bound in zip((">=", "<"), bounds, strict=True) if bound is not None}
        where = " AND ".join(f"user_id {test} ${number}" for number, test in enumerate(tests, 1))
        return _read(database, "user", shape, where or "true", *tests.values(), timed=timed)

    ((size,),) = database.fetch("SELECT pg_relation_size($1)", database.qualified("ratings"))
    count = size // PART_BYTES + 1
    cuts = database.fetch(
        """SELECT DISTINCT unnest(percentile_disc($1::float8[]) WITHIN GROUP (ORDER BY user_id))
           FROM itemcf.ratings TABLESAMPLE SYSTEM (0.5) ORDER BY 1""",
        [step / count for step in range(1, count)],
    )
    return list(database.map(read, pairwise([None, *(cut for (cut,) in cuts), None])))


def _assemble(parts: list[Groups], shape: Shape) -> tuple[pa.Array, pa.Array, Ratings]:
    item_ids = binary.sorted_ids([part.member_ids for part in parts], shape.item_type)
    user_ids, ratings = _by_user(parts, item_ids)
    return user_ids, item_ids, ratings


def _read_listed(database: Database, by: str, shape: Shape, ids: pa.Array) -> list[Groups]:
    listed = binary.to_python(ids)
    size = max(1, -(-len(listed) // (2 * database.width)))
    where = f"{by}_id = ANY ($1::itemcf.{by}_key[])"
    shares = [listed[start : start + size] for start in range(0, len(listed) or 1, size)]
    return list(database.map(lambda share: _read(database, by, shape, where, share), shares))


def _read(database: Database, by: str, shape: Shape, where: str, *parameters: Any, timed: bool = False) -> Groups:
    types = shape.id_types
    member = "item" if by == "user" else "user"
    times = "string_agg(float8send(coalesce(date_part('epoch', rated_at), '-inf')), '')" if timed else "''::bytea"
    statement = f"""
        SELECT {by}_id, {binary.packed(f"{member}_id", types[member])}, string_agg(float8send(rating), ''), {times}
        FROM itemcf.ratings WHERE {where} GROUP BY 1 ORDER BY 1"""
    # A savepoint where the connection is shared, so that these settings and the table lock end with the read.
    with database.session() as session, session.connection.transaction(force_rollback=True):
        # Both indexes cover this query and give its order.
        session.run(
            "SET LOCAL jit = off; SET LOCAL enable_hashagg = off; SET LOCAL enable_sort = off; "
            "SET LOCAL max_parallel_workers_per_gather = 0"
        )
        rows = session.connection.execute(database.sql(statement), parameters, binary=True, prepare=False).fetchall()
    ids, members, values, seconds = zip(*rows, strict=True) if rows else [()] * 4
    encoded = binary.unpack_ids(members, types[member]).dictionary_encode()
    return Groups(
        binary.to_arrow(ids, types[by]),
        np.fromiter(map(len, values), np.int64) // 8,
        encoded.dictionary,
        encoded.indices.to_numpy(),
        binary.unpack_numbers(values, np.float64),
        binary.unpack_numbers(seconds, np.float64),
    )


def _by_user(parts: list[Groups], item_ids: pa.Array) -> tuple[pa.Array, Ratings]:
    user_ids = pa.concat_arrays([part.ids for part in parts])
    starts = offsets(np.concatenate([part.lengths for part in parts]))
    items, values = np.empty(starts[-1], np.int32), np.empty(starts[-1])
    end = len(items)
    while parts:  # each part is let go as soon as it is copied
        part = parts.pop()
        span = slice(end - len(part.values), end)
        items[span], values[span] = binary.places(part.member_ids, item_ids)[part.members], part.values
        end = span.start
    if len(items) and items.min() < 0:  # an item so new that it belongs to the next refresh
        known = items >= 0
        starts, items, values = offsets(known)[starts], items[known], values[known]
    pa.default_memory_pool().release_unused()
    return user_ids, Ratings(starts, items, values, len(item_ids))
