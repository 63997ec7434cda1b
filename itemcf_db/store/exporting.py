"""Streams a relation, or everybody's lists, out of the database."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from psycopg import errors, sql

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import Id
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
LIST_COLUMNS = ("user_id", "rank", "item_id", "score", "source", "title")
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


def write_table(
    database: Database,
    shape: Shape,
    table: str,
    lists: Callable[[Session], Iterable[Sequence[Any]]],
    *,
    replace: bool,
    append: bool,
) -> int:
    """Fill a table of the caller's in one transaction. `lists` may read it, as the last such run left it."""
    columns = sql_files.name_list(LIST_COLUMNS)
    with database.transaction() as session:
        name = session.one(SQL["parse_name"], table)
        session.lock(f"lists into {name[-1]}")
        target = sql.Identifier(*name)
        if not session.one(SQL["exists"], target.as_string()):
            _create_lists(session, target, shape)
        elif not replace and not append:
            raise ItemCFError(f"Table {table} is already there. Pass --replace to replace its rows, or --append.")
        rows = lists(session)
        if replace:
            session.run(SQL["empty_lists"], table=target, columns=columns)
        with session.copy(SQL["copy_lists"], table=target, columns=columns) as copy:
            for row in rows:
                copy.write_row(row)
        return copy.cursor.rowcount


def read_sent(session: Session, shape: Shape, table: str) -> dict[Id, list[Id]]:
    """Each user's items in a table or a view of the caller's."""
    source = sql.Identifier(*session.one(SQL["parse_name"], table))
    types = {f"{role}_type": sql.SQL(kind) for role, kind in shape.id_types.items()}
    try:
        with session.glance():
            return dict(session.run_binary(SQL["sent"], table=source, **types).fetchall())
    except (errors.UndefinedTable, errors.UndefinedColumn):
        raise ItemCFError(
            f"There is no table or view {table} with the columns user_id and item_id. Name one, or make such a view."
        ) from None


def _create_lists(session: Session, table: sql.Identifier, shape: Shape) -> None:
    """With plain types, so that it does not depend on our schema."""
    types = column_types(LIST_COLUMNS, shape)
    typed = (sql.SQL("{} {}").format(sql.Identifier(name), sql.SQL(kind)) for name, kind in types.items())
    try:
        session.run(SQL["create_lists"], table=table, columns=sql.SQL(", ").join(typed))
    except errors.InvalidSchemaName:
        raise ItemCFError(f"There is no schema to make {table.as_string()} in. Name one that exists.") from None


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
