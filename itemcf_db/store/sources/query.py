"""A query of the user's, and what its columns are."""

from dataclasses import dataclass, field
from typing import Self

from psycopg import sql

from itemcf_db.ids import IdType
from itemcf_db.spellings import HOUR, HOURS, MONTHS, SPREADSHEET_DAYS, YEARS
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.schema.shape import Shape

SQL = sql_files.beside(__file__)
INTEGERS = ("int2", "int4", "int8")
NUMBERS = (*INTEGERS, "float4", "float8", "numeric")
TEXTS = ("text", "varchar", "bpchar")
TIMES = ("timestamptz", "timestamp", "date")


@dataclass(frozen=True)
class Query:
    text: str
    names: list[str]
    types: list[str]
    """As pg_type names them, or `other` for one that is not built in."""
    sample: list[list[str]] = field(default_factory=list)
    """The rows by which its columns were judged."""

    @classmethod
    def describe(cls, session: Session, text: str) -> Self:
        text = text.strip().rstrip(";")
        with session.glance():
            # A binary result goes by the extended protocol, which refuses a second statement.
            columns = session.run_binary(SQL["describe"], query=sql.SQL(text)).description or []
            types = session.run(SQL["type_names"], [column.type_code for column in columns]).fetchall()
        return cls(text, [column.name for column in columns], [name for (name,) in types])

    def shape(self, roles: dict[str, int]) -> Shape:
        """The id types that fit it best."""
        return Shape(self.id_type(roles["user"]) if "user" in roles else "bigint", self.id_type(roles["item"]))

    @property
    def example_row(self) -> list[str]:
        examples = dict.fromkeys(TIMES, "2000-01-01") | dict.fromkeys(NUMBERS, "1.5") | dict.fromkeys(INTEGERS, "1")
        return [examples.get(kind, "text") for kind in self.types]

    def first_rows(self, session: Session, count: int) -> list[list[str]]:
        """As text. Where a column has no value among them, its type's example stands in, in one more row."""
        rows = session.run(SQL["first_rows"], count, query=sql.SQL(self.text)).fetchall()
        examples = [text if all(row[at] is None for row in rows) else None for at, text in enumerate(self.example_row)]
        return [["" if value is None else str(value) for value in row] for row in (*rows, examples)]

    def evident_dates(self, session: Session, column: int) -> str | None:
        """What the whole column settles, as it would in a file. Most columns are ruled out by their first value."""
        if self.types[column] not in (*NUMBERS, *TEXTS):
            return None
        given = self._given(session, column)
        for unit, (low, high) in {"years": YEARS, "months": MONTHS, "days": SPREADSHEET_DAYS}.items():
            if session.one(SQL["all_between"], low, high, given=given):
                return unit
        if session.one(SQL["mostly_hours"], *HOURS, f"^{HOUR}", given=given):
            return "hours"
        if not session.one(SQL["starts_with_a_short_date"], given=given):
            return None
        day_is_first, month_is_first = session.run(SQL["date_evidence"], given=given).fetchall()[0]
        if day_is_first == month_is_first:
            return None
        return "day-first" if day_is_first else "month-first"

    def commonest(self, session: Session, column: int, count: int) -> list[tuple[str, int]]:
        """Values as text, each with its number of rows."""
        return session.run(SQL["commonest"], count, given=self._given(session, column)).fetchall()

    def count(self, session: Session) -> int:
        return int(session.one(SQL["count"], query=sql.SQL(self.text)))

    def id_type(self, column: int) -> IdType:
        if self.types[column] in INTEGERS:
            return "bigint"
        return "uuid" if self.types[column] == "uuid" else "text"

    def _given(self, session: Session, column: int) -> sql.Composable:
        aliases = sql.SQL(", ").join(sql.Identifier("c" if at == column else f"c{at}") for at in range(len(self.names)))
        return session.compose(SQL["given"], query=sql.SQL(self.text), aliases=aliases)
