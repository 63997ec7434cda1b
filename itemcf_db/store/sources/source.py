"""A followed source as it is now. It is looked up afresh each time, since it may have been swapped or altered."""

from dataclasses import dataclass
from typing import Any

from psycopg import errors, sql

from itemcf_db.errors import ItemCFError
from itemcf_db.spellings import DEFAULT_KIND
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.schema import shape as shapes
from itemcf_db.store.sources import relations
from itemcf_db.store.sources.followed import RATINGS, Followed, enter_search_path
from itemcf_db.store.sources.parsing import Parser
from itemcf_db.store.sources.query import Query
from itemcf_db.store.sources.relations import ONE, PLACE, Relation

SQL = sql_files.beside(__file__)


@dataclass(frozen=True, kw_only=True)
class Source:
    followed: Followed
    parser: Parser
    table: Relation | None
    """None for a query."""
    is_filtered: bool
    """Row-level security keeps rows from the schema's owner, or could."""

    @property
    def watched_tables(self) -> list[str]:
        """Those that should have our triggers."""
        is_watched = self.table and self.followed.what == RATINGS and self.table.name in self.table.open_to_triggers
        return self.table.open_to_triggers if self.table and is_watched and not self.is_filtered else []

    def is_indexed(self, role: str) -> bool:
        """Whether one user's rows, or one basket's, are quick to find."""
        parser = self.parser
        if not self.table or role not in parser.roles:
            return False
        return parser.can_use_index(role) and parser.query.names[parser.roles[role]] in self.table.indexed

    @property
    def whereabouts(self) -> dict[str, Any]:
        """The columns of `followed` that let a renamed column be found."""
        if not self.table:
            return {}
        names = {role: self.parser.query.names[at] for role, at in self.parser.roles.items() if role != "place"}
        columns = {role: [name, self.table.columns.get(name, 0)] for role, name in names.items()}
        return {"relation_oid": self.table.oid, "columns": columns}


def look_up(session: Session, followed: Followed) -> Source:
    """Raises an error if the source cannot be read. The session must be acting as the owner."""
    enter_search_path(session, followed)
    table = relations.read(session, followed.relation) if followed.relation else None
    if table:
        names = {role: _name_now(table, followed, *column) for role, column in followed.columns.items()}
        names |= {"place": PLACE} if "rating" in names else {}
        query = Query.describe(session, table.select(list(names.values())))
        roles = {role: place for place, role in enumerate(names)}
    else:
        query = Query.describe(session, str(followed.query))
        roles = {role: _place_now(query, *column) for role, column in followed.columns.items()}
    shape = shapes.read(session)
    assert shape
    kind = followed.kind or DEFAULT_KIND
    parser = Parser(
        schema=session.schema,
        shape=shape,
        query=query,
        roles=roles,
        kind=kind,
        dates=followed.dates,
        guest=followed.guest,
    )
    source = Source(followed=followed, parser=parser, table=table, is_filtered=_is_filtered(session, query))
    if (
        source.is_filtered
        and holds_rows(session, followed)
        and not session.one(SQL["has_rows"], query=sql.SQL(query.text))
    ):
        raise ItemCFError("Row-level security hides all of its rows from the schema's owner.")
    return source


def holds_rows(session: Session, followed: Followed) -> bool:
    """Whether anything that we hold came from the source."""
    claims = "followed_owners" if followed.what == RATINGS else "followed_items"
    return bool(session.one(SQL["holds_rows"], claims=sql.Identifier(claims)))


def _name_now(table: Relation, followed: Followed, name: str, number: int) -> str:
    if name in table.columns or name == ONE:
        return name
    renamed = [now for now, own in table.columns.items() if own == number and table.oid == followed.relation_oid]
    if not renamed:
        raise ItemCFError(f"It has no column {name!r}.")
    return renamed[0]


def _place_now(query: Query, name: str, place: int) -> int:
    if name not in query.names:
        raise ItemCFError(f"It has no column {name!r}.")
    return place if query.names[place : place + 1] == [name] else query.names.index(name)


def _is_filtered(session: Session, query: Query) -> bool:
    try:
        with session.glance():
            session.run(SQL["without_row_security"], query=sql.SQL(query.text))
    except errors.InsufficientPrivilege:
        return True
    return False
