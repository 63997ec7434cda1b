"""The triggers on a followed table. They make a write count at commit, and tell the worker whose rows to read.

Nothing depends on them being there: a comparison finds what they miss.
"""

import hashlib
from typing import NamedTuple

from psycopg import sql

from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.schema import definitions, grants
from itemcf_db.store.sources.source import Source

SQL = sql_files.beside(__file__)
EVENTS = {
    "INSERT": "REFERENCING NEW TABLE AS new_rows",
    "UPDATE": "REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows",
    "DELETE": "REFERENCING OLD TABLE AS old_rows",
    "TRUNCATE": "",
}


class Mending(NamedTuple):
    """What is amiss."""

    missing: list[str]
    stray: list[str]
    body: str | None
    disabled: list[str]
    """Only the table's owner should undo that."""


def inspect(session: Session, source: Source | None) -> Mending:
    wanted = source.watched_tables if source else []
    found = session.run(SQL["in_place"], session.schema).fetchall()
    whole = [table for table, is_whole, _, _ in found if is_whole]
    body = _body(session, source) if source and wanted else None
    return Mending(
        missing=[table for table in wanted if table not in whole],
        stray=[table for table, _, is_by_row, _ in found if is_by_row or table not in wanted],
        body=None if body == session.one(SQL["body_in_place"], session.schema) else body,
        disabled=[table for table, _, _, is_disabled in found if is_disabled and table in wanted],
    )


def write_function(session: Session, body: str | None) -> None:
    """It locks no table. With no body, the triggers only ask for comparisons."""
    with grants.preserved(session):
        if body:
            session.run(SQL["function"], body=sql.Literal(body))
        else:
            definitions.apply(session, ["_follow"])


def create(session: Session, table: str) -> None:
    """It holds off the table's writers, and not its readers."""
    # Several recommenders may follow one table, so the names must differ.
    suffix = hashlib.sha256(session.schema.encode()).hexdigest()[:8]
    for event, transition in EVENTS.items():
        session.run(
            SQL["create_trigger"],
            name=sql.Identifier(f"itemcf_{event.lower()}_{suffix}"),
            event=sql.SQL(event),
            table=sql.SQL(table),
            transition=sql.SQL(transition),
        )


def remove_all(session: Session) -> None:
    """It holds off the tables' readers too."""
    with grants.preserved(session):
        session.run(SQL["drop_triggers"])
        definitions.apply(session, ["_follow"])


def _body(session: Session, source: Source) -> str:
    parser, table = source.parser, source.table
    assert table

    def select(relation: str) -> str:
        return table.select(parser.query.names, relation)

    def parsed(rows: str) -> sql.SQL:
        return sql.SQL(parser.rows(f"({rows})"))

    def may_read(column: str) -> sql.Composed:
        return sql.SQL("has_column_privilege({}::regclass, {}, 'SELECT')").format(table.name, column)

    theirs = f"SELECT * FROM {parser.source()} WHERE {parser.is_of('user', 'users')} LIMIT 1000 + 50 * written"
    is_small = session.compose(SQL["is_small"], members=sql.Literal(table.members))
    return session.compose(
        SQL["body"],
        table=sql.SQL(table.name),
        table_name=sql.Literal(table.name),
        may_read=sql.SQL(" AND ").join(may_read(name) for name in parser.query.names if name in table.columns),
        has_ratings=sql.Literal(parser.has_ratings),
        as_row=sql.SQL(parser.as_row),
        split=sql.SQL(f"array_agg({parser.as_row}) FILTER (WHERE usable), count(*) FILTER (WHERE NOT usable)"),
        inserted=parsed(select("new_rows")),
        deleted=parsed(select("old_rows")),
        updated_from=parsed(f"{select('old_rows')} EXCEPT ALL {select('new_rows')}"),
        updated_to=parsed(f"{select('new_rows')} EXCEPT ALL {select('old_rows')}"),
        of_users=parsed(theirs),
        is_quick_to_read=sql.Literal(True) if source.is_indexed("user") else is_small,
    ).as_string()
