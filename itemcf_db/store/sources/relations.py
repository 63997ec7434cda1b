"""What PostgreSQL's catalogue says of a table or a view of the user's."""

from collections.abc import Sequence
from dataclasses import dataclass

from psycopg import sql

from itemcf_db.errors import ItemCFError
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session

SQL = sql_files.beside(__file__)
PLACE = "itemcf_place"
ONE = "itemcf_one"  # as a rating, where revision 0001 followed a table that has none


@dataclass(frozen=True, kw_only=True)
class Relation:
    name: str
    """Quoted and qualified."""
    oid: int
    is_table: bool
    columns: dict[str, int]
    """Each one's number, which outlasts a renaming."""
    serial: str | None
    """The primary key, if it is one whole number."""
    members: list[str]
    """Itself, and its partitions or children."""
    open_to_triggers: list[str]
    indexed: set[str]
    """The columns that lead an index in every member."""

    def select(self, names: Sequence[str], transition: str | None = None) -> str:
        """These columns, of the relation or of a trigger's transition table. PLACE is larger for a later row."""
        place = sql.Identifier(self.serial).as_string() if self.serial else "0"
        if self.is_table and not self.serial and not transition:
            place = "((ctid::text::point)[0] * 65536 + (ctid::text::point)[1])"
        made_up = {PLACE: f"{place}::bigint AS {PLACE}", ONE: f"1 AS {ONE}"}
        columns = (made_up.get(name) or sql.Identifier(name).as_string() for name in names)
        return f"SELECT {', '.join(columns)} FROM {transition or self.name}"


def find(session: Session, given: str) -> str:
    name: str | None = session.one(SQL["find"], given, session.schema)
    if not name:
        raise ItemCFError(f"There is no table or view {given!r} to follow. Name one of your own, as schema.table.")
    return name


def read(session: Session, name: str) -> Relation:
    found = session.run(SQL["relation"], name).fetchone()
    if not found:
        raise ItemCFError("It does not exist.")
    oid, is_table, columns, serial = found
    members = session.run(SQL["members"], oid).fetchall()
    indexes = [set(leading) for _, _, leading in members if leading is not None]
    return Relation(
        name=name,
        oid=oid,
        is_table=is_table,
        columns=columns or {},
        serial=serial,
        members=[member for member, _, _ in members],
        open_to_triggers=[member for member, is_open, _ in members if is_open],
        indexed=set.intersection(*indexes) if indexes else set(),
    )
