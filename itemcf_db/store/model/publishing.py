"""Writes a model, or a patch to one.

It is plain DELETE and COPY in the job's transaction, so a reader sees the old model or the new one and waits for
neither.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from psycopg import sql
from sqlalchemy import delete

from itemcf_db.arrays import Array, Model, Pairs, Patch, offsets
from itemcf_db.ids import IdType
from itemcf_db.settings import Settings
from itemcf_db.store.connection import binary, sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.model import digests, history, stored

SQL = sql_files.beside(__file__)
BATCH_PAIRS = 100_000
LONG_HISTORY = 5000  # ratings


@dataclass(frozen=True, kw_only=True)
class Publisher:
    session: Session
    user_ids: pa.Array
    item_ids: pa.Array
    id_types: dict[str, IdType]
    settings: Settings
    requested: dict[str, Any]
    """The settings as they were given, which a build with none repeats."""

    def replace(self, model: Model) -> None:
        """Rows that are stored already stay, which on a large catalogue is most of the bytes."""
        id_digests = digests.of_ids(self.item_ids)
        for kind, pairs in model.lists.items():
            new = digests.of_lists(pairs, id_digests)
            is_stored = self._keep_only_equal(kind, "item", new)
            self._write_lists(kind, pairs.take(~is_stored[pairs.items]) if is_stored.any() else pairs, new)
        for role, (columns, has_row) in _stats(model).items():
            new = digests.of_rows(list(columns.values()))
            is_stored = self._keep_only_equal(f"{role}_stats", role, new)
            self._write_stats(role, columns | {"digest": new}, np.flatnonzero(has_row & ~is_stored))
        self.session.run(SQL["match_clusters"])
        self.session.run(SQL["size_clusters"])
        self.name_clusters(model.cluster_names)
        self._describe(model)
        self.session.execute(delete(self.session.tables.long_histories))
        self._abridge(model.users.ratings > LONG_HISTORY)

    def apply(self, patch: Patch, *, touched_users: pa.Array, writers: pa.Array) -> None:
        """`touched_users` includes those who have no ratings left."""
        for kind, owners in patch.owners.items():
            self.replace_lists(kind, owners, patch.lists[kind])
        for table in ("item_stats", "item_clusters"):
            self._delete(table, "item", self.item_ids.take(np.flatnonzero(patch.altered)))
        self._delete("user_stats", "user", touched_users)
        stats = _stats(patch)
        items = np.flatnonzero(patch.altered & stats["item"].has_row)
        self._write_stats("item", stats["item"].columns, items)
        self._write_stats("user", stats["user"].columns, np.flatnonzero(stats["user"].has_row))
        clusters = {"item_id": self.item_ids.take(items), "cluster_id": patch.items.cluster_id[items]}
        self._write_columns("item_clusters", clusters)
        self.session.run(SQL["size_clusters"])
        self._describe(patch)
        self._delete("long_histories", "user", writers)
        self._abridge((patch.users.ratings > LONG_HISTORY) & (binary.places(self.user_ids, writers) >= 0))

    def replace_lists(self, kind: str, owners: Array, pairs: Pairs) -> None:
        self._delete(kind, "item", self.item_ids.take(owners))
        self._write_lists(kind, pairs, np.full(len(self.item_ids), digests.NONE, np.int64))

    def name_clusters(self, names: dict[int, str]) -> None:
        self.session.execute(delete(self.session.tables.cluster_names))
        columns = {"cluster_id": np.array(list(names), np.int32), "name": pa.array(names.values(), pa.string())}
        self._write_columns("cluster_names", columns)

    def _ids(self, role: str) -> pa.Array:
        return self.user_ids if role == "user" else self.item_ids

    def _abridge(self, users: Array) -> None:
        if users.any():
            self.session.run(SQL["abridge"], binary.to_python(self.user_ids.filter(users)))

    def _keep_only_equal(self, table: str, role: str, new: Array) -> Array:
        """Deletes the stored rows whose digests are not these, and marks the users or items whose rows are left."""
        stored_ids, old = stored.read_digests(self.session, table, role, self.id_types[role])
        places = binary.places(stored_ids, self._ids(role)[: len(new)])
        is_equal = (places >= 0) & (old != digests.NONE) & (old == np.append(new, digests.NONE)[places])
        if is_equal.any():
            self._delete(table, role, stored_ids.filter(~is_equal))
        else:
            self.session.execute(delete(getattr(self.session.tables, table)))
        return np.isin(np.arange(len(new)), places[is_equal])

    def _write_lists(self, kind: str, pairs: Pairs, list_digests: Array) -> None:
        rows = self._list_rows(pairs, list_digests, self.session.one(SQL["item_key_oid"]))
        self._copy(kind, ["item_id", "digest", "neighbor_ids", *pairs.values], rows)

    def _write_stats(self, role: str, columns: dict[str, Array], which: Array) -> None:
        if role == "item":  # as two of its indexes have them, which fills those sooner
            which = which[np.lexsort((-columns["popularity"][which], -columns["trend"][which]))]
        chosen = {name: column[which] for name, column in columns.items()}
        self._write_columns(f"{role}_stats", {f"{role}_id": self._ids(role).take(which), **chosen})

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
                "trends": model.items.trend[standouts.items].tolist(),
                "popularities": model.items.popularity[standouts.items].tolist(),
                "lift_bound": standouts.lift_bound,
                "trend_bound": standouts.trend_bound,
            },
        }
        for table, columns in rows.items():
            history.write_only_row(self.session, table, columns)

    def _list_rows(self, pairs: Pairs, list_digests: Array, id_oid: int) -> Iterator[list[binary.Column]]:
        id_fields = binary.fields(self.item_ids)
        counts = np.bincount(pairs.items)
        owners = np.flatnonzero(counts)
        starts = offsets(counts[owners])
        step = max(1, BATCH_PAIRS * len(owners) // max(1, len(pairs)))
        for first in range(0, len(owners), step):
            runs = starts[first : first + step + 1]
            span, runs = slice(runs[0], runs[-1]), runs - runs[0]
            these = owners[first : first + step]
            row = [id_fields.take(these), list_digests[these]]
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


class _Stats(NamedTuple):
    columns: dict[str, Array]
    has_row: Array


def _stats(model: Model) -> dict[str, _Stats]:
    """What goes into `item_stats` and `user_stats`."""
    items = {"in_cluster" if name == "cluster_id" else name: column for name, column in vars(model.items).items()}
    every_user = np.ones(len(model.users.ratings), np.bool_)
    return {"item": _Stats(items, model.items.is_present), "user": _Stats(vars(model.users), every_user)}
