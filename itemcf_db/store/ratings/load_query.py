"""Loads ratings from a query on the same database. The rows never leave the server."""

from dataclasses import dataclass
from typing import NamedTuple

from psycopg import sql

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import MAX_RATING, IdType
from itemcf_db.store import upkeep
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.ratings import first_load, loading
from itemcf_db.store.schema.shape import Shape

SQL = sql_files.beside(__file__)
INTEGERS = ("int2", "int4", "int8")
NUMBERS = (*INTEGERS, "float4", "float8", "numeric")


class Loaded(NamedTuple):
    usable: int
    written: int
    skipped: int


@dataclass(frozen=True)
class Query:
    text: str
    names: list[str]
    types: list[str]

    @classmethod
    def describe(cls, database: Database, text: str) -> "Query":
        text = text.strip().rstrip(";")
        with database.transaction() as session:
            # A binary result goes by the extended protocol, which refuses a second statement.
            columns = session.run_binary(SQL["describe"], query=sql.SQL(text)).description or []
            types = [session.one(SQL["type_name"], column.type_code) for column in columns]
        return cls(text, [column.name for column in columns], types)

    def shape(self, roles: dict[str, int]) -> Shape:
        return Shape(self._id_type(roles["user"]), self._id_type(roles["item"]))

    def count(self, database: Database) -> int:
        with database.transaction() as session:
            return int(session.one(SQL["count"], query=sql.SQL(self.text)))

    def _id_type(self, column: int) -> IdType:
        if self.types[column] in INTEGERS:
            return "bigint"
        return "uuid" if self.types[column] == "uuid" else "text"


def load_query(
    database: Database, query: Query, roles: dict[str, int], shape: Shape, *, skip_bad: bool, dry_run: bool
) -> Loaded:
    with database.transaction() as session:
        _stage(session, query, roles, shape)
        usable, bad = session.run(SQL["tally"]).fetchall()[0]
        if bad and not skip_bad:
            raise _refusal(session, bad, shape)
        if dry_run:
            return Loaded(usable, 0, bad)
        latest = sql.SQL(SQL["latest"])
        written = first_load.fill(session, usable, lambda: loading.insert_ratings(session, latest))
        if written is None:
            written = loading.merge_ratings(session, latest)
    upkeep.after_loading_ratings(database, written)
    return Loaded(usable, written, bad)


def _stage(session: Session, query: Query, roles: dict[str, int], shape: Shape) -> None:
    # The query's own names may repeat, so its columns are renamed by place.
    aliases = [f"c{place}" for place in range(len(query.names))]
    columns: dict[str, sql.Composable] = {role: sql.Identifier(aliases[place]) for role, place in roles.items()}
    rated_at = columns.get("time", sql.NULL)
    if "time" in roles and query.types[roles["time"]] in NUMBERS:
        rated_at = session.compose(SQL["from_epoch"], time=rated_at)

    user, item, rating = columns["user"], columns["item"], columns.get("rating", sql.Literal(1))
    is_number = "rating" not in roles or query.types[roles["rating"]] in NUMBERS
    if is_number and query.shape(roles).id_types == shape.id_types:  # then the slow reading of text can be skipped
        parsed = _parse_typed(session, shape, user=user, item=item, rating=rating)
    else:
        parsed = session.compose(SQL["parse_text"], user=user, item=item, rating=rating)
    session.run(
        SQL["stage"],
        query=sql.SQL(query.text),
        aliases=sql_files.name_list(aliases),
        parsed=parsed,
        rated_at=rated_at,
        taken=sql.SQL(", ").join(columns.values()),
    )


def _parse_typed(session: Session, shape: Shape, **columns: sql.Composable) -> sql.Composed:
    low, high = shape.scale or (-MAX_RATING, MAX_RATING)
    parts: dict[str, sql.Composable] = {}
    for role, id_type in shape.id_types.items():
        if id_type == "text":  # the column's own collation might hold two spellings equal
            value, fits = '{id}::text COLLATE "default"', "{schema}._fits({id}::text, 'text')"
        else:
            value, fits = "{id}::{type}", "{id} IS NOT NULL"
        parts[f"{role}_id"] = session.compose(value, id=columns[role], type=sql.SQL(id_type))
        parts[f"{role}_fits"] = session.compose(fits, id=columns[role])
    bounds = {"low": sql.Literal(low), "high": sql.Literal(high), "limit": sql.Literal(MAX_RATING)}
    return session.compose(SQL["parse_typed"], rating=columns["rating"], **bounds, **parts)


def _refusal(session: Session, count: int, shape: Shape) -> ItemCFError:
    place, shown = session.run(SQL["first_bad"]).fetchall()[0]
    return ItemCFError(
        f"Row {place} of the query, {shown:.200}, has an id that is empty or does not fit (user ids are "
        f"{shape.user_type}, item ids {shape.item_type}), or a rating that is not a number on the scale. "
        f"There are {count:,} such rows, and nothing was written. Filter them out, or pass --skip-bad."
    )
