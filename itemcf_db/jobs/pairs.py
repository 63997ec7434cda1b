"""Predictions for a frame of pairs, given back in the same kind of frame."""

import os
from collections.abc import Iterable
from typing import Any

import narwhals as nw
import pyarrow as pa

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import IdType, to_ids
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.inputs.reading import read_as_it_is
from itemcf_db.results import Prediction
from itemcf_db.store import batches
from itemcf_db.store.connection import binary
from itemcf_db.store.connection.channel import Channel


def predict_many(channel: Channel, id_types: dict[str, IdType], pairs: Any) -> Any:
    def predict(users: Iterable[Any], items: Iterable[Any]) -> list[Prediction]:
        user_ids, item_ids = to_ids(users, id_types["user"], "user"), to_ids(items, id_types["item"], "item")
        return batches.predict_many(channel, user_ids, item_ids)

    if isinstance(pairs, str | os.PathLike):
        pairs = read_pairs(pairs, id_types)
    frame = nw.from_native(pairs, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        try:
            listed = [(user, item) for user, item in pairs]
        except (TypeError, ValueError):
            raise ItemCFError("Give a frame with user_id and item_id, or a list of (user, item) pairs.") from None
        return predict([user for user, _ in listed], [item for _, item in listed])
    names = list(map(str, frame.columns))
    roles = Wanted.pairs().assign("the frame", names, len(names), [])
    rows = predict(*(frame.get_column(frame.columns[roles[role]]).to_list() for role in ("user", "item")))
    added = [
        nw.new_series("prediction", [row.rating for row in rows], nw.Float64, backend=frame.implementation),
        nw.new_series("source", [row.source for row in rows], nw.String, backend=frame.implementation),
        nw.new_series("neighbors", [row.neighbors for row in rows], nw.Int64, backend=frame.implementation),
    ]
    has_own_neighbors = "neighbors" in names and "prediction" not in names
    return frame.with_columns(added[:2] if has_own_neighbors else added).to_native()


def read_pairs(source: Any, id_types: dict[str, IdType]) -> pa.Table:
    with read_as_it_is(source, Wanted.pairs(), id_types) as checked:
        ids = checked.pairs()
    columns = {f"{role}_id": binary.conform(ids[f"{role}_id"], kind) for role, kind in id_types.items()}
    return pa.table({name: binary.to_python(column) for name, column in columns.items()})
