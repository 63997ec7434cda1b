"""The caller's own tables in a campaign: the one that takes the lists, and those of what was sent."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from psycopg import errors, sql

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import Id
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.exporting import column_types
from itemcf_db.store.schema.shape import Shape

SQL = sql_files.beside(__file__)
LIST_COLUMNS = ("user_id", "rank", "item_id", "score", "source", "title")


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


def read_sent(session: Session, shape: Shape, table: str, user_ids: list[Id] | None) -> dict[Id, list[Id]]:
    """The items of these users, or of all, in a table or a view of the caller's."""
    source = sql.Identifier(*session.one(SQL["parse_name"], table))
    types = {f"{role}_type": sql.SQL(kind) for role, kind in shape.id_types.items()}
    try:
        with session.glance():
            return dict(session.run_binary(SQL["sent"], user_ids, table=source, **types).fetchall())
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
