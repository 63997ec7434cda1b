"""Loads ratings from a query on the same database. The rows never leave the server."""

from dataclasses import dataclass

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import MAX_RATING, IdType
from itemcf_db.store import first_load, loading
from itemcf_db.store.database import Database, Session
from itemcf_db.store.schema import Shape

INTEGERS = ("int2", "int4", "int8")
NUMBERS = (*INTEGERS, "float4", "float8", "numeric")


@dataclass(frozen=True)
class Query:
    text: str
    names: list[str]
    types: list[str]

    @classmethod
    def describe(cls, database: Database, text: str) -> "Query":
        text = text.strip().rstrip(";")
        with database.session() as session:
            # A binary result goes by the extended protocol, which refuses a second statement.
            cursor = session.connection.execute(f"SELECT * FROM ({text}\n) q LIMIT 0".encode(), binary=True)
            columns = cursor.description or []
            types = [session.one("SELECT typname FROM pg_type WHERE oid = $1", c.type_code) for c in columns]
            return cls(text, [column.name for column in columns], types)

    def shape(self, roles: dict[str, int]) -> Shape:
        return Shape(self._id_type(roles["user"]), self._id_type(roles["item"]))

    def count(self, database: Database) -> int:
        with database.session() as session:
            return int(session.run(f"SELECT count(*) FROM ({self.text}\n) q".encode()).fetchall()[0][0])

    def _id_type(self, column: int) -> IdType:
        return "bigint" if self.types[column] in INTEGERS else "uuid" if self.types[column] == "uuid" else "text"


def load_query(
    database: Database, query: Query, roles: dict[str, int], shape: Shape, skip_bad: bool, dry_run: bool
) -> tuple[int, int, int]:
    """Returns the usable rows, the rows written and the rows skipped."""
    with database.transaction() as session:
        _stage(session, query, roles, shape)
        rows, bad = session.run(
            "SELECT count(*) FILTER (WHERE usable), count(*) FILTER (WHERE NOT usable) FROM pg_temp.itemcf_incoming"
        ).fetchall()[0]
        if bad and not skip_bad:
            raise _refusal(session, bad, shape)
        latest = """(SELECT DISTINCT ON (user_id, item_id) * FROM pg_temp.itemcf_incoming WHERE usable
                     ORDER BY user_id, item_id, rated_at DESC NULLS LAST, place DESC) latest"""
        if dry_run:
            return rows, 0, bad
        insert = f"INSERT INTO itemcf.ratings ({loading.COLUMNS}) SELECT {loading.COLUMNS} FROM {latest}"
        written = first_load.fill(session, rows, lambda: session.run(insert).rowcount)
        if written is None:
            written = loading.merge_ratings(session, latest)
    loading.analyze_ratings(database, written)
    return rows, written, bad


def _stage(session: Session, query: Query, roles: dict[str, int], shape: Shape) -> None:
    column = {role: f"c{place}" for role, place in roles.items()}
    rated_at = column.get("time", "NULL")
    if "time" in roles and query.types[roles["time"]] in NUMBERS:
        rated_at = f"to_timestamp(CASE WHEN abs({rated_at}) < 1e11 THEN {rated_at} ELSE {rated_at} / 1e3 END)"
    ours = session.database.sql(
        f"""CREATE TEMP TABLE itemcf_incoming ON COMMIT DROP AS
            SELECT row_number() OVER () AS place, parsed.*,
                   CASE WHEN usable THEN {rated_at}::timestamptz END AS rated_at,
                   CASE WHEN NOT usable THEN ROW({", ".join(column.values())})::text END AS shown
            FROM (<query>) q ({", ".join(f"c{place}" for place in range(len(query.names)))}),
                 LATERAL ({_parsed(query, roles, shape)}) parsed"""
    )
    session.run("SET LOCAL timezone = 'UTC'")
    session.run(ours.replace(b"<query>", query.text.encode() + b"\n", 1))


def _parsed(query: Query, roles: dict[str, int], shape: Shape) -> str:
    """SQL for a row's user_id, item_id, rating and usable. Values of the right types skip the slow reading of text."""
    user, item, rating = (f"c{roles[role]}" if role in roles else "1" for role in ("user", "item", "rating"))
    is_number = "rating" not in roles or query.types[roles["rating"]] in NUMBERS
    if not is_number or query.shape(roles).id_types != shape.id_types:
        return f"""SELECT user_id, item_id, rating, user_id IS NOT NULL AS usable
                   FROM itemcf._as_rating({user}::text, {item}::text, {rating}::text, NULL)"""
    low, high = shape.scale or (-MAX_RATING, MAX_RATING)
    # By way of text, so that a real 3.7 stays 3.7.
    value = f"CASE WHEN {rating} BETWEEN -{MAX_RATING} AND {MAX_RATING} THEN {rating}::text::float8 END"
    ids, fits = [], []
    for name, kind in ((user, shape.user_type), (item, shape.item_type)):
        # The column's own collation might hold two spellings equal.
        ids.append(f'{name}::text COLLATE "default"' if kind == "text" else f"{name}::{kind}")
        fits.append(f"itemcf._fits({name}::text, 'text')" if kind == "text" else f"{name} IS NOT NULL")
    return f"""SELECT {ids[0]} AS user_id, {ids[1]} AS item_id, {value} AS rating,
                      ({" AND ".join(fits)} AND {value} BETWEEN '{low!r}' AND '{high!r}') IS TRUE AS usable"""


def _refusal(session: Session, count: int, shape: Shape) -> ItemCFError:
    first = "SELECT place, shown FROM pg_temp.itemcf_incoming WHERE NOT usable ORDER BY place LIMIT 1"
    place, shown = session.run(first).fetchall()[0]
    return ItemCFError(
        f"Row {place} of the query, {shown:.200}, has an id that is empty or does not fit (user ids are "
        f"{shape.user_type}, item ids {shape.item_type}), or a rating that is not a number on the scale. "
        f"There are {count:,} such rows, and nothing was written. Filter them out, or pass --skip-bad."
    )
