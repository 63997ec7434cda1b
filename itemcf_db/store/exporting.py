"""Streams a relation, or everybody's lists, out of the database."""

from collections.abc import Iterable, Iterator

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import Id
from itemcf_db.safe_text import FORMULA
from itemcf_db.store.database import Database, Row, quote
from itemcf_db.store.schema import Shape
from itemcf_db.store.status import distinct

RELATIONS = {
    "ratings": ("ratings ORDER BY user_id, item_id", "user_id, item_id, rating, rated_at"),
    "items": ("items ORDER BY item_id", "item_id, title, tags, available"),
    "clusters": ("item_clusters ORDER BY item_id", "item_id, cluster_id"),
    "similarities": ("item_similarities", "item_id, neighbor_id, similarity, support"),
    "weights": ("item_weights", "item_id, neighbor_id, weight"),
}
LIST_COLUMNS = "user_id, rank, item_id, score, source, title"
TAG_SEPARATOR = "\x1f"


def column_types(columns: str, shape: Shape) -> dict[str, str]:
    """In words that both PostgreSQL and DuckDB know."""
    known = {"user_id": shape.user_type, "item_id": shape.item_type, "neighbor_id": shape.item_type}
    types: dict[str, str] = {**known, "rated_at": "timestamptz", "available": "boolean"}
    types |= dict.fromkeys(("rating", "score"), "float8") | dict.fromkeys(("similarity", "weight"), "real")
    types |= dict.fromkeys(("cluster_id", "support", "rank"), "int")
    return {name: types.get(name, "text") for name in columns.split(", ")}


def copy_csv(database: Database, shape: Shape, what: str, for_spreadsheets: bool) -> Iterator[bytes]:
    """The header, then one piece per row."""
    relation, columns = RELATIONS[what]
    selected = []
    for name, kind in column_types(columns, shape).items():
        value = name
        if name == "tags":
            value = f"array_to_string(tags, '{'|' if for_spreadsheets else TAG_SEPARATOR}')"
        if kind == "text" and for_spreadsheets:
            value = f"CASE WHEN {value} ~ $re$^{FORMULA}$re$ THEN '''' || {value} ELSE {value} END"
        selected.append(f"{value} AS {name}" if value == name else f"{value} AS {name}_out")
    statement = f"COPY (SELECT {', '.join(selected)} FROM itemcf.{relation}) TO STDOUT (FORMAT csv)"
    with database.transaction() as session:
        session.run("SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = 'ISO'; SET LOCAL extra_float_digits = 1")
        yield columns.replace(" ", "").encode() + b"\n"
        with session.connection.cursor().copy(database.sql(statement)) as copy:
            yield from map(bytes, copy)


def all_users(database: Database) -> list[Id]:
    return [user_id for (user_id,) in database.fetch(distinct("user_id"))]


def write_table(database: Database, shape: Shape, table: str, rows: Iterable[Row], replace: bool) -> None:
    """Fill a table of the caller's in one transaction. It has plain types, so it does not depend on our schema."""
    ((parts,),) = database.fetch("SELECT parse_ident($1)", table)
    name = ".".join(map(quote, parts))
    types = column_types(LIST_COLUMNS, shape)
    with database.transaction() as session:
        if not session.one("SELECT to_regclass($1)", name):
            session.run(f"CREATE TABLE {name} ({', '.join(map(' '.join, types.items()))})".encode())
        elif replace:
            session.run(f"SELECT {LIST_COLUMNS} FROM {name} LIMIT 0".encode())  # only a table of lists is emptied
            session.run(f"DELETE FROM {name}".encode())
        else:
            raise ItemCFError(f"Table {table} is already there. Pass --replace to replace its rows.")
        with session.connection.cursor().copy(f"COPY {name} ({LIST_COLUMNS}) FROM STDIN".encode()) as copy:
            for row in rows:
                copy.write_row(row)
