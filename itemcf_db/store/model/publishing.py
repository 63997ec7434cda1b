"""Writes a model, or a patch to one.

It is plain DELETE and COPY in the job's transaction, so a reader sees the old model or the new one and waits for
neither.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from psycopg import sql
from sqlalchemy import delete

from itemcf_db.arrays import Array, Model, Pairs, Patch, offsets
from itemcf_db.settings import Settings
from itemcf_db.store.connection import binary, sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.model import history

SQL = sql_files.beside(__file__)
BATCH_PAIRS = 100_000


@dataclass(frozen=True, kw_only=True)
class Publisher:
    session: Session
    user_ids: pa.Array
    item_ids: pa.Array
    settings: Settings
    requested: dict[str, Any]
    """The settings as they were given, which a build with none repeats."""

    def replace(self, model: Model) -> None:
        for table in self.session.tables.fitted:
            self.session.execute(delete(table))
        self._write(model, np.arange(len(model.items.ratings)))
        self.name_clusters(model.cluster_names)

    def apply(self, patch: Patch, touched_users: pa.Array) -> None:
        """`touched_users` includes those who have no ratings left."""
        for kind, owners in patch.owners.items():
            self._delete(kind, "item", self.item_ids.take(owners))
        for table in ("item_stats", "item_clusters"):
            self._delete(table, "item", self.item_ids.take(np.flatnonzero(patch.altered)))
        self._delete("user_stats", "user", touched_users)
        self._write(patch, np.flatnonzero(patch.altered & patch.items.is_present))

    def replace_lists(self, kind: str, owners: Array, pairs: Pairs) -> None:
        self._delete(kind, "item", self.item_ids.take(owners))
        self._write_lists(kind, pairs)

    def name_clusters(self, names: dict[int, str]) -> None:
        self.session.execute(delete(self.session.tables.cluster_names))
        columns = {"cluster_id": np.array(list(names), np.int32), "name": pa.array(names.values(), pa.string())}
        self._write_columns("cluster_names", columns)

    def _write_lists(self, kind: str, pairs: Pairs) -> None:
        id_oid = self.session.one(SQL["item_key_oid"])
        self._copy(kind, ["item_id", "neighbor_ids", *pairs.values], self._list_rows(pairs, id_oid))

    def _write(self, model: Model, which_items: Array) -> None:
        for kind, pairs in model.lists.items():
            self._write_lists(kind, pairs)
        item_ids = self.item_ids.take(which_items)
        items = {name: column[which_items] for name, column in vars(model.items).items()}
        clusters = items.pop("cluster_id")
        self._write_columns("item_clusters", {"item_id": item_ids, "cluster_id": clusters})
        self._write_columns("item_stats", {"item_id": item_ids, "in_cluster": clusters, **items})
        self._write_columns("user_stats", {"user_id": self.user_ids, **vars(model.users)})
        self._describe(model)

    def _describe(self, model: Model) -> None:
        tables, clock, standouts = self.session.tables, model.overall.clock, model.standouts
        rows = {
            tables.model: model.overall.as_columns()
            | vars(model.pace)
            | self.settings.for_queries()
            | {"requested": self.requested},
            tables.clock: vars(clock) | {"ends": clock.ends.tolist(), "weights": clock.weights.tolist()},
            tables.standouts: {
                "item_ids": binary.to_python(self.item_ids.take(standouts.items)),
                "lift_bound": standouts.lift_bound,
                "trend_bound": standouts.trend_bound,
            },
        }
        for table, columns in rows.items():
            history.write_only_row(self.session, table, columns)

    def _list_rows(self, pairs: Pairs, id_oid: int) -> Iterator[list[binary.Column]]:
        id_fields = binary.fields(self.item_ids)
        counts = np.bincount(pairs.items)
        owners = np.flatnonzero(counts)
        starts = offsets(counts[owners])
        step = max(1, BATCH_PAIRS * len(owners) // max(1, len(pairs)))
        for first in range(0, len(owners), step):
            runs = starts[first : first + step + 1]
            span, runs = slice(runs[0], runs[-1]), runs - runs[0]
            row = [id_fields.take(owners[first : first + step])]
            row.append(binary.array_fields(id_fields.take(pairs.neighbors[span]), runs, id_oid))
            for column in pairs.values.values():
                oid = binary.INT4_OID if column.dtype == np.int32 else binary.FLOAT4_OID
                row.append(binary.array_fields(binary.fields(column[span]), runs, oid))
            yield row

    def _write_columns(self, table: str, columns: dict[str, Any]) -> None:
        self._copy(table, list(columns), iter([[binary.as_column(column) for column in columns.values()]]))

    def _copy(self, table: str, names: list[str], batches: Iterator[list[binary.Column]]) -> None:
        binary.copy_in(self.session, sql.Identifier(self.session.schema, table), names, batches)

    def _delete(self, table: str, role: str, ids: pa.Array) -> None:
        names = {"table": table, "id": f"{role}_id", "key": f"{role}_key"}
        parts = {part: sql.Identifier(name) for part, name in names.items()}
        self.session.run(SQL["delete_some"], binary.to_python(ids), **parts)
