"""Loads ratings from a query on the same database. The rows never leave the server."""

from dataclasses import dataclass

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import IdType
from itemcf_db.store import loading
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
        written = 0 if dry_run else loading.merge_ratings(session, latest)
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
                   CASE WHEN parsed.user_id IS NULL THEN ROW({", ".join(column.values())})::text END AS shown,
                   parsed.user_id IS NOT NULL AS usable
            FROM (<query>) q ({", ".join(f"c{place}" for place in range(len(query.names)))}),
                 LATERAL itemcf._as_rating({column["user"]}::text, {column["item"]}::text,
                                           {column.get("rating", "1")}::text, {rated_at}::timestamptz) parsed"""
    )
    session.run("SET LOCAL timezone = 'UTC'")
    session.run(ours.replace(b"<query>", query.text.encode() + b"\n", 1))


def _refusal(session: Session, count: int, shape: Shape) -> ItemCFError:
    first = "SELECT place, shown FROM pg_temp.itemcf_incoming WHERE NOT usable ORDER BY place LIMIT 1"
    place, shown = session.run(first).fetchall()[0]
    return ItemCFError(
        f"Row {place} of the query, {shown:.200}, has an id that is empty or does not fit (user ids are "
        f"{shape.user_type}, item ids {shape.item_type}), or a rating that is not a number on the scale. "
        f"There are {count:,} such rows, and nothing was written. Filter them out, or pass --skip-bad."
    )
