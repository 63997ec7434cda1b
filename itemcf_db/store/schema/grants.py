"""Gives a role what reading or writing needs, and keeps everybody else out."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from psycopg import sql

from itemcf_db.errors import ItemCFError
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.schema import shape
from itemcf_db.store.schema.definitions import definitions

SQL = sql_files.beside(__file__)
WRITTEN_LIKE_RATINGS = ("events", "event_kinds")
log = logging.getLogger("itemcf_db")


class Privilege(NamedTuple):
    role: str | None  # None is PUBLIC
    name: str
    grantable: bool = False


class Object(NamedTuple):
    oid: int
    name: str
    kind: str
    target: str  # as GRANT names it
    privileges: list[Privilege]


def grant(database: Database, role: str, *, write: bool) -> None:
    """Builds never replace a table, so the grants last."""
    with database.transaction() as session:
        if not session.one(SQL["role_exists"], role):
            raise ItemCFError(f"There is no role {role!r}. Make it first with CREATE ROLE.")
        shape.refuse_all_but_the_owner(session, "grant access")  # PostgreSQL would only warn, and grant nothing
        tables = sql.SQL(", ").join(sql.Identifier(session.schema, name) for name in _table_names(session))
        for ours in _objects(session):
            if ours.kind == "privileged function":  # a restore without privileges opens these to all
                session.run(SQL["revoke"], target=sql.SQL(ours.target), role=_role(None))
        session.run(SQL["grant_read"], tables=tables, role=_role(role))
        if write:
            session.run(SQL["grant_write"], role=_role(role))


@contextmanager
def preserved(session: Session) -> Iterator[None]:
    """Objects made in the block get the privileges that we mean, whatever the database's default privileges are."""
    before = _objects(session)
    yield
    old_ids = {old.oid for old in before}
    for made in _objects(session):
        if made.oid not in old_ids:
            _set_privileges(session, made, _intended(made, before))


def close_default_access(session: Session) -> None:
    """Revision 0001 left its tables open to any role that the database's default privileges let in."""
    for (role,) in session.run(SQL["let_in_by_defaults"], session.name_of(session.tables.builds)).fetchall():
        for ours in _objects(session):
            if ours.kind != "function":
                session.run(SQL["revoke"], target=sql.SQL(ours.target), role=_role(role))
        log.warning(
            "Default privileges had opened schema %r to %s. That access is now closed; `itemcf grant` gives it back.",
            session.schema,
            role or "every role",
        )


def _intended(made: Object, before: list[Object]) -> list[Privilege]:
    earlier = {old.name: old.privileges for old in before}
    if made.name in earlier:
        return earlier[made.name]
    if made.name in WRITTEN_LIKE_RATINGS:
        return earlier.get("ratings", [])
    if made.kind == "table":
        passed_on = ("SELECT", "UPDATE") if made.name == "clusters" else ("SELECT",)
        return [privilege for privilege in earlier.get("ratings", []) if privilege.name in passed_on]
    # An ordinary function runs with its caller's rights, so it opens nothing.
    return [Privilege(None, "EXECUTE")] if made.kind == "function" else []


def _set_privileges(session: Session, made: Object, intended: list[Privilege]) -> None:
    if set(made.privileges) == set(intended):
        return
    target = sql.SQL(made.target)
    for role in {privilege.role for privilege in made.privileges}:
        session.run(SQL["revoke"], target=target, role=_role(role))
    for role, name, grantable in intended:
        option = sql.SQL("WITH GRANT OPTION" if grantable else "")
        session.run(SQL["grant"], privilege=sql.SQL(name), target=target, role=_role(role), option=option)


def _objects(session: Session) -> list[Object]:
    rows = session.run(SQL["privileges"], session.schema, [*_table_names(session), *definitions()])
    return [Object(oid, name, kind, target, [Privilege(*p) for p in held]) for oid, name, kind, target, held in rows]


def _table_names(session: Session) -> list[str]:
    return [table.name for table in session.tables.metadata.tables.values()]


def _role(name: str | None) -> sql.Composable:
    return sql.SQL("PUBLIC") if name is None else sql.Identifier(name)
