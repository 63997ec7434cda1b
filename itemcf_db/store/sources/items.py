"""Reads the catalogue from a query on the same database: once, or to follow it."""

from psycopg import sql

from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.ratings import census
from itemcf_db.store.sources.parsing import Parser

SQL = sql_files.beside(__file__)
# What a column holds where the source lacks it.
KEPT = {
    "title": "stored.title",
    "tags": "coalesce(stored.tags, ARRAY[]::text[])",
    "available": "coalesce(claim.has_left OR stored.available, stored.available, true)",
    "boost": "coalesce(stored.boost, 1)",
}


def tally(session: Session, parser: Parser) -> tuple[int, int]:
    """The usable rows, and the others."""
    usable, unusable = session.run(SQL["tally"], **_parts(parser)).fetchall()[0]
    return usable, unusable


def merge(session: Session, parser: Parser) -> int:
    """Only the columns that the source has are changed. Returns the number of rows added or changed."""
    names = ["item_id", *(name for name in KEPT if name in parser.roles)]
    new = sql.SQL(", ").join(sql.Identifier("excluded", name) for name in names)
    latest = session.compose(SQL["latest"], **_parts(parser))
    return session.run(SQL["merge"], columns=sql_files.name_list(names), new=new, latest=latest).rowcount


def mirror(session: Session, parser: Parser) -> int:
    """As `merge`, and the items that the source lacks become unavailable."""
    values = {name: sql.SQL(f"latest.{name}" if name in parser.roles else kept) for name, kept in KEPT.items()}
    latest = session.compose(SQL["latest"], **_parts(parser))
    return session.run(SQL["mirror"], latest=latest, rated=census.distinct(session, "item_id"), **values).rowcount


def _parts(parser: Parser) -> dict[str, sql.Composable]:
    return {"source": sql.SQL(parser.source()), "parsed": sql.SQL(parser.as_items)}
