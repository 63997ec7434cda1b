"""Applies and removes sql/, which has one function or view per file."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from psycopg import sql

from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session

SQL = sql_files.beside(__file__)
COMMENT = "COMMENT ON FUNCTION"
FOLDER = Path(__file__).parents[2] / "sql"


@cache
def definitions() -> dict[str, str]:
    """Each object's name, and the SQL that makes it."""
    return {path.stem: path.read_text("utf-8") for path in sorted(FOLDER.glob("*/*.sql"))}


def apply(session: Session, names: Iterable[str] | None = None) -> None:
    session.run(SQL["skip_body_checks"])
    before = session.one(SQL["function_ids"], session.schema)
    parts = [definitions()[name].partition(COMMENT) for name in names or definitions()]
    for definition, _, _ in parts:
        session.run(definition)
    _clear_outgrown(session, before)
    for _, has_comment, comment in parts:  # a comment names no arguments, so it waits until its function is alone
        if has_comment:
            session.run(COMMENT + comment)


def index_titles(session: Session) -> None:
    apply(session, ["_folded", "_title_words"])


def drop_replaced_helpers(session: Session) -> None:
    session.run(SQL["drop_replaced_helpers"])


def remove(session: Session) -> None:
    """Our triggers go with their functions. Any other dependent object stops the drop."""
    drop_replaced_helpers(session)
    triggers = [name for name, text in definitions().items() if "RETURNS trigger" in text]
    views = [name for name, text in definitions().items() if "REPLACE VIEW" in text]
    functions = [name for name in definitions() if name not in triggers + views]
    retired = [name for (name,) in session.run(SQL["retired"], session.schema, functions)]
    session.run(SQL["drop_title_index"])
    session.run(SQL["drop_trigger_functions"], names=_qualified(session, triggers))
    session.run(SQL["drop_views"], names=_qualified(session, views))
    session.run(SQL["drop_functions"], names=_qualified(session, functions + retired))


def _clear_outgrown(session: Session, before: list[int]) -> None:
    """A function that has gained arguments leaves its old form behind, which would make calls ambiguous.

    Where somebody's view depends on the old form, it stays under another name and passes calls on.
    """
    outgrown = session.run(SQL["outgrown"], session.schema, before).fetchall()
    for name, identity, arguments, result, count, is_needed in outgrown:
        session.run(
            SQL["retire" if is_needed else "drop_outgrown"],
            name=sql.Identifier(name),
            retired=sql.Identifier(f"_{name}_with_{count}_arguments"),
            identity=sql.SQL(identity),
            arguments=sql.SQL(arguments),
            result=sql.SQL(result),
            passed_on=sql.SQL(", ".join(f"${number + 1}" for number in range(count))),
        )


def _qualified(session: Session, names: list[str]) -> sql.Composed:
    return sql.SQL(", ").join(sql.Identifier(session.schema, name) for name in names)
