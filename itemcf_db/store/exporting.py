"""Streams a relation out of the database."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from psycopg import sql

from itemcf_db.errors import ItemCFError
from itemcf_db.outputs import TAG_SEPARATOR
from itemcf_db.safe_text import FORMULA
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.schema.shape import Shape
from itemcf_db.tables import EVENT_COLUMNS

SQL = sql_files.beside(__file__)


class Relation(NamedTuple):
    name: str
    columns: tuple[str, ...]
    order: tuple[str, ...] = ()


RELATIONS = {
    "ratings": Relation("ratings", ("user_id", "item_id", "rating", "rated_at"), order=("user_id", "item_id")),
    "events": Relation("events", EVENT_COLUMNS, order=("user_id", "happened_at", "basket_id", "item_id")),
    "items": Relation("items", ("item_id", "title", "tags", "available", "boost"), order=("item_id",)),
    "clusters": Relation("item_clusters", ("item_id", "cluster_id"), order=("item_id",)),
    "similarities": Relation("item_similarities", ("item_id", "neighbor_id", "similarity", "support")),
    "companions": Relation("item_companions", ("item_id", "neighbor_id", "similarity", "support")),
    "content": Relation("item_content", ("item_id", "neighbor_id", "similarity", "weight")),
    "weights": Relation("item_weights", ("item_id", "neighbor_id", "weight")),
    "successors": Relation("item_successors", ("item_id", "neighbor_id", "weight")),
}
TYPES = {
    "rating": "float8",
    "amount": "float8",
    "boost": "float8",
    "score": "float8",
    "similarity": "real",
    "weight": "real",
    "cluster_id": "int",
    "support": "int",
    "rank": "int",
    "rated_at": "timestamptz",
    "happened_at": "timestamptz",
    "available": "boolean",
}


def column_types(columns: Sequence[str], shape: Shape) -> dict[str, str]:
    """In words that both PostgreSQL and DuckDB know."""
    types = TYPES | {"user_id": shape.user_type, "item_id": shape.item_type, "neighbor_id": shape.item_type}
    return {name: types.get(name, "text") for name in columns}


def copy_csv(database: Database, shape: Shape, relation: Relation, *, for_spreadsheets: bool) -> Iterator[bytes]:
    """The header, then one piece per row."""
    values = [_value(name, kind, for_spreadsheets) for name, kind in column_types(relation.columns, shape).items()]
    keys = sql.SQL(", ").join(sql.Identifier("r", name) for name in relation.order)
    order = sql.SQL("ORDER BY {}").format(keys) if relation.order else sql.SQL("")
    with database.transaction() as session:
        session.run(SQL["plain_output"])
        if for_spreadsheets:
            _refuse_what_csv_would_change(session, shape, relation)
        yield ",".join(relation.columns).encode() + b"\n"
        parts = {"values": sql.SQL(", ").join(values), "relation": sql.Identifier(relation.name), "order": order}
        with session.copy(SQL["copy_out"], **parts) as copy:
            yield from map(bytes, copy)


def _refuse_what_csv_would_change(session: Session, shape: Shape, relation: Relation) -> None:
    if relation.name not in ("ratings", "events", "items"):  # only these are loaded back
        return
    text_ids = [
        name for name, kind in column_types(relation.columns, shape).items() if name.endswith("_id") and kind == "text"
    ]
    tests = [f"{name} <> trim({name})" for name in text_ids]
    tests += ["strpos(array_to_string(tags, ''), '|') > 0"] if "tags" in relation.columns else []
    if tests and session.one(SQL["has_any"], relation=sql.Identifier(relation.name), test=sql.SQL(" OR ".join(tests))):
        raise ItemCFError(
            f"The {relation.name} have an id with spaces around it, or a tag with a bar, which CSV would not give "
            "back. End the file's name in .parquet."
        )


def _value(name: str, kind: str, for_spreadsheets: bool) -> sql.Composable:
    value: sql.Composable = sql.Identifier(name)
    if name == "tags":
        value = (
            sql.SQL(SQL["barred_tags"])
            if for_spreadsheets
            else sql.SQL("array_to_string(tags, {})").format(TAG_SEPARATOR)
        )
    if kind == "text" and for_spreadsheets:
        value = sql.SQL(SQL["no_formula"]).format(text=value, formula=f"^{FORMULA}")
    return value
