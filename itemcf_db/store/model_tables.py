"""Reads and writes the model. Each publish is plain DELETE and COPY in one transaction, so a reader sees
the old model or the new one and waits for neither."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import Array, ItemStats, Pairs, UserStats, offsets
from itemcf_db.store import binary
from itemcf_db.store.database import Database, Session
from itemcf_db.store.schema import Shape

SIMILARITIES, WEIGHTS = "similarity_lists", "weight_lists"
TABLES = (SIMILARITIES, WEIGHTS, "item_stats", "item_clusters", "user_stats")
BATCH_PAIRS = 100_000


class ModelTables:
    def __init__(self, session: Session, shape: Shape) -> None:
        self._session = session
        self._shape = shape

    def clear(self) -> None:
        for table in TABLES:
            self._session.run(f"DELETE FROM itemcf.{table}")

    def delete(self, table: str, role: str, ids: pa.Array) -> None:
        statement = f"DELETE FROM itemcf.{table} WHERE {role}_id = ANY ($1::itemcf.{role}_key[])"
        self._session.run(statement, binary.to_python(ids))

    def write_users(self, user_ids: pa.Array, users: UserStats) -> None:
        self._write("user_stats", "user_id", user_ids, vars(users))

    def write_items(self, item_ids: pa.Array, stats: ItemStats, which: Array) -> None:
        columns = {name: column[which] for name, column in vars(stats).items()}
        ids = item_ids.filter(which)
        self._write("item_clusters", "item_id", ids, {"cluster_id": columns.pop("cluster_id")})
        self._write("item_stats", "item_id", ids, columns)

    def write_lists(self, table: str, item_ids: pa.Array, pairs: Pairs) -> None:
        """`pairs` is sorted by item, best first."""
        id_fields, id_oid = (binary.fields(item_ids), self._session.one("SELECT pg_typeof(NULL::itemcf.item_key)::oid"))
        counts = np.bincount(pairs.items)
        owners = np.flatnonzero(counts)
        starts = offsets(counts[owners])

        def batches() -> Iterator[list[pa.Array]]:
            step = max(1, BATCH_PAIRS * len(owners) // max(1, len(pairs.items)))
            for first in range(0, len(owners), step):
                runs = starts[first : first + step + 1]
                span, runs = slice(runs[0], runs[-1]), runs - runs[0]
                row = [id_fields.take(owners[first : first + step])]
                row.append(binary.array_fields(id_fields.take(pairs.neighbors[span]), runs, id_oid))
                for column in pairs.values.values():
                    oid = binary.INT4_OID if column.dtype == np.int32 else binary.FLOAT4_OID
                    row.append(binary.array_fields(binary.fields(column[span]), runs, oid))
                yield row

        binary.copy_in(self._session, f"itemcf.{table} (item_id, neighbor_ids, {', '.join(pairs.values)})", batches())

    def read_items(self, also: pa.Array) -> tuple[pa.Array, ItemStats]:
        """Every stored item, and a blank entry for each of `also` that is new."""
        blank = ItemStats.blank(0)
        sends = {"int32": "int4send", "float64": "float8send", "bool": "boolsend"}
        packs = [f"string_agg({sends[column.dtype.name]}({name}), '')" for name, column in vars(blank).items()]
        stored_ids, *columns = self._packs(
            f"""SELECT {binary.packed("item_id", self._shape.item_type)}, {", ".join(packs)}
                FROM itemcf.item_stats JOIN itemcf.item_clusters USING (item_id) HAVING count(*) > 0""",
            width=len(packs) + 1,
        )
        stored = binary.unpack_ids(stored_ids, self._shape.item_type)
        item_ids = binary.sorted_ids([stored, also], self._shape.item_type)
        stats, places = ItemStats.blank(len(item_ids)), binary.places(stored, item_ids)
        for target, column in zip(vars(stats).values(), columns, strict=True):
            target[places] = binary.unpack_numbers(column, target.dtype.type)
        return item_ids, stats

    def read_lists(self, table: str, item_ids: pa.Array, owners: Array, naming: Array, like: Pairs) -> Pairs:
        """The lists of the `owners`, and the lists that name any of `naming`, with the columns of `like`."""
        sends = [f"{'int4' if v.dtype == np.int32 else 'float4'}send({name})" for name, v in like.values.items()]
        id_type = self._shape.item_type
        ids, neighbors, *columns = self._packs(
            f"""SELECT {binary.packed("item_id", id_type)}, {binary.packed("neighbor_id", id_type)},
                       {", ".join(f"string_agg({send}, '')" for send in sends)}
                FROM (SELECT item_id, unnest(neighbor_ids) AS neighbor_id,
                             {", ".join(f"unnest({name}) AS {name}" for name in like.values)}
                      FROM itemcf.{table}
                      WHERE item_id IN (SELECT unnest($1::itemcf.item_key[]))
                         OR (SELECT true FROM (SELECT unnest(neighbor_ids) AS id) named
                             WHERE named.id::{id_type} = ANY ($2::{id_type}[]) LIMIT 1)) pairs
                HAVING count(*) > 0""",
            binary.to_python(item_ids.take(owners)),
            binary.to_python(item_ids.take(naming)),
            width=len(sends) + 2,
        )
        return Pairs(
            binary.places(binary.unpack_ids(ids, id_type), item_ids),
            binary.places(binary.unpack_ids(neighbors, id_type), item_ids),
            {
                name: binary.unpack_numbers(packs, template.dtype.type)
                for (name, template), packs in zip(like.values.items(), columns, strict=True)
            },
        )

    def count_ratings_by(self, user_ids: pa.Array) -> int:
        """How many ratings these users had when last read."""
        statement = "SELECT sum(ratings) FROM itemcf.user_stats WHERE user_id = ANY ($1::itemcf.user_key[])"
        return int(self._session.one(statement, binary.to_python(user_ids)) or 0)

    def _packs(self, statement: str, *parameters: Any, width: int) -> list[list[bytes]]:
        query = self._session.database.sql(statement)
        rows = self._session.connection.execute(query, parameters, binary=True, prepare=False).fetchall()
        return [[row[column] for row in rows] for column in range(width)]

    def _write(self, table: str, key: str, ids: pa.Array, columns: dict[str, Array]) -> None:
        row = [binary.as_column(column) for column in (ids, *columns.values())]
        binary.copy_in(self._session, f"itemcf.{table} ({key}, {', '.join(columns)})", [row])


def vacuum(database: Database, analyze: bool) -> None:
    """Reclaim replaced rows now, so that storage stays bounded whatever autovacuum does.

    Without TRUNCATE false, VACUUM would briefly lock readers out.
    """
    tables = ", ".join(f"itemcf.{table}" for table in (*TABLES, "changes", "model", "builds"))
    with database.session() as session:
        session.run(f"VACUUM (SKIP_LOCKED, TRUNCATE false) {tables}")
        if analyze:  # only the keys: statistics on the arrays are slow to take and no plan uses them
            keys = (f"itemcf.{table} ({'user' if table == 'user_stats' else 'item'}_id)" for table in TABLES)
            session.run(f"ANALYZE (SKIP_LOCKED) {', '.join(keys)}")
