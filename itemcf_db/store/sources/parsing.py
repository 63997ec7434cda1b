"""SQL that reads a query's values as ours, for `load` and `follow` alike. No value, however bad, raises an error.

It is for a session whose settings are those of SETTINGS.
"""

from dataclasses import dataclass

from psycopg import sql

from itemcf_db.ids import MAX_ID_BYTES
from itemcf_db.spellings import (
    DEFAULT_KIND,
    HOURS,
    MAX_BOOST,
    MAX_KIND_BYTES,
    MAX_RATING,
    PLACEHOLDERS,
    SPREADSHEET_EPOCH,
    availability,
)
from itemcf_db.store.schema.shape import Shape
from itemcf_db.store.sources.query import INTEGERS, NUMBERS, TEXTS, TIMES, Query

SETTINGS = "SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = 'ISO, MDY'; SET LOCAL extra_float_digits = 1"

# Month, day and year, with spaces: 01/02/2024 itself is refused, since it could be either.
IN_ORDER = {"day-first": r"\2 \1 \3", "month-first": r"\1 \2 \3", "year-first": r"\2 \3 \1"}
# The lowest and highest such number, and SQL for its time.
IN_UNITS = {
    "years": (1, 9999, "make_date({number}::int, 1, 1)::timestamptz"),
    "months": (1, 9999_12, "{of_number}({number} * 100 + 1)"),
    "hours": (*HOURS, "{of_number}({number} * 100)"),
    "days": (1, 10**6, f"to_timestamp(round(({{number}} - {SPREADSHEET_EPOCH}) * 86400))"),
}


@dataclass(frozen=True, kw_only=True)
class Parser:
    """The query's own names may repeat, so its columns go by place: `source.c0` and so on."""

    schema: str
    shape: Shape
    query: Query
    roles: dict[str, int]
    kind: str = DEFAULT_KIND
    """Of every event, where no column holds it."""
    dates: str | None = None
    """A key of IN_ORDER or IN_UNITS."""
    guest: str | None = None
    """The user id that stands for every guest."""

    @property
    def has_ratings(self) -> bool:
        return "rating" in self.roles

    def source(self, relation: str | None = None) -> str:
        """For a FROM clause: the query, or a relation with the same columns."""
        aliases = ", ".join(f"c{place}" for place in range(len(self.query.names)))
        return f"{relation or f'({self.query.text}{chr(10)})'} source({aliases})"

    def rows(self, relation: str | None = None, where: str = "true") -> str:
        """For a FROM clause: `as_events` of the query's rows, the `place` that orders ties, and `is_misfit`."""
        place = self.column("place") if "place" in self.roles else "0"
        is_misfit = " OR ".join(f"{role}_id IS NULL AND NOT {self._is_blank(role)}" for role in ("user", "item"))
        columns = f"parsed.*, {place} AS place, {is_misfit} AS is_misfit"
        found = f"SELECT {columns} FROM {self.source(relation)}, LATERAL ({self.as_events}) parsed"
        return f"({found} WHERE {where}) source_rows"

    @property
    def as_row(self) -> str:
        """One of `rows`, as one value."""
        return f"(user_id, item_id, kind, amount, happened_at, basket_id, place)::{self._own('followed_row')}"

    def is_of(self, role: str, ids: str) -> str:
        """A condition that an index can serve, which holds at least for the rows with one of these users or baskets."""
        if role not in self.roles:
            return "false"
        if not self.can_use_index(role):
            return "true"
        own_type = self.query.id_type(self.roles[role])
        if own_type in ("text", self._id_type(role)):
            return f"{self.column(role)} IN (SELECT unnest({ids}::{own_type}[]))"
        fitting = f"FROM unnest({ids}::text[]) id WHERE {self._own('_fits')}(id, '{own_type}') OFFSET 0"
        return f"{self.column(role)} IN (SELECT id::{own_type} {fitting})"

    def can_use_index(self, role: str) -> bool:
        """Whether an id has just one spelling in the column."""
        is_text = self._type(role) in ("text", "varchar")
        return self._type(role) in (*INTEGERS, "uuid") or (is_text and self._id_type(role) != "uuid")

    def is_from(self, moment: str) -> str:
        """As `is_of`, for the rows from this moment on."""
        return f"{self.column('time')} >= {moment}" if self._type("time") in TIMES else "true"

    def column(self, role: str) -> str:
        return f"source.c{self.roles[role]}"

    @property
    def as_events(self) -> str:
        """The columns of `events`, with a rating as the amount; and `usable`."""
        number = "rating" if self.has_ratings else "amount"
        low, high = (self.has_ratings and self.shape.scale) or (-MAX_RATING, MAX_RATING)
        is_guest = f"{self._is_blank('user')} AND basket_id IS NOT NULL"
        tests = [
            f"(user_id IS NOT NULL OR {is_guest})",
            "item_id IS NOT NULL",
            f"amount BETWEEN '{low!r}' AND '{high!r}'",
            f"(happened_at IS NOT NULL OR {self._is_blank('time')})",
            f"octet_length(kind) BETWEEN 1 AND {MAX_KIND_BYTES}",
            f"coalesce(octet_length(basket_id), 1) <= {MAX_ID_BYTES}",
        ]
        amount = self._number(number)
        values = {
            "user_id": self.id("user"),
            "item_id": self.id("item"),
            "kind": self.text("kind") if "kind" in self.roles else f"{sql.quote(self.kind)}::text",
            "amount": amount if self.has_ratings else f"CASE WHEN {self._is_blank(number)} THEN 1 ELSE {amount} END",
            "happened_at": self._time(),
            "basket_id": self.text("basket"),
        }
        selected = ", ".join(f"{value} AS {name}" for name, value in values.items())
        return f"SELECT *, ({' AND '.join(tests)}) IS TRUE AS usable FROM (SELECT {selected}) parsed"

    @property
    def as_items(self) -> str:
        """The columns of `items`, and `usable`."""
        values = f"{self.id('item')} AS item_id, {self.text('title')} AS title, {self._tags()} AS tags"
        boost = f"CASE WHEN {self._is_blank('boost')} THEN 1 ELSE {self._number('boost')} END"
        parsed = f"SELECT {values}, {self._available()} AS available, {boost} AS boost"
        usable = f"(item_id IS NOT NULL AND available IS NOT NULL AND boost BETWEEN 0 AND {MAX_BOOST}) IS TRUE"
        return f"SELECT *, {usable} AS usable FROM ({parsed}) parsed"

    def id(self, role: str) -> str:
        id_type = self.shape.id_types[role]
        if role not in self.roles:
            return f"NULL::{id_type}"
        if id_type != "text" and self.query.id_type(self.roles[role]) == id_type and not self._nobody(role):
            return f"{self.column(role)}::{id_type}"
        return f"CASE WHEN {self._own('_fits')}({self.text(role)}, '{id_type}') THEN {self.text(role)}::{id_type} END"

    def text(self, role: str) -> str:
        """NULL where it is empty."""
        if role not in self.roles:
            return "NULL::text"
        # format() runs no cast that somebody else has defined. The column's own collation might merge two spellings.
        is_built_in = self._type(role) in (*TEXTS, *NUMBERS, "uuid")
        spelt = f"{self.column(role)}::text" if is_built_in else f"format('%s', {self.column(role)})"
        text = f"""nullif({spelt} COLLATE "default", '')"""
        nobody = ", ".join(map(sql.quote, self._nobody(role)))
        return f"CASE WHEN {text} NOT IN ({nobody}) THEN {text} END" if nobody else text

    def _nobody(self, role: str) -> list[str]:
        """The values that stand for none."""
        may_be_guests = role in ("user", "basket") and "basket" in self.roles and self._type(role) in TEXTS
        placeholders = list(PLACEHOLDERS) if may_be_guests else []
        return [*placeholders, self.guest] if role == "user" and self.guest else placeholders

    def _number(self, role: str) -> str:
        if role not in self.roles:
            return "NULL::float8"
        if self._type(role) in (*INTEGERS, "float8"):
            return f"{self.column(role)}::float8"
        if self._type(role) == "bool":
            return f"{self.column(role)}::int::float8"
        return f"{self._own('_number_of_text')}({self.text(role)})"  # so that a real 3.7 stays 3.7

    def _time(self) -> str:
        if "time" not in self.roles:
            return "NULL::timestamptz"
        if self._type("time") in TIMES:
            return f"{self.column('time')}::timestamptz"
        text = self.text("time")
        if self.dates in IN_ORDER:
            text = rf"regexp_replace({text}, '^(\d\d?)[-./](\d\d?)[-./](\d+)', '{IN_ORDER[self.dates]}')"
        is_number = self._type("time") in (*INTEGERS, "float8")
        usual = (
            f"{self._own('_time_of_number')}({self._number('time')})"
            if is_number
            else f"{self._own('_time_of_text')}({text})"
        )
        if self.dates not in IN_UNITS:
            return usual
        number = self._number("time")
        lowest, highest, time = IN_UNITS[self.dates]
        in_units = time.format(number=number, of_number=self._own("_time_of_number"))
        return f"CASE WHEN {number} BETWEEN {lowest} AND {highest} THEN {in_units} ELSE {usual} END"

    def _tags(self) -> str:
        if "tags" in self.roles and self._type("tags") in ("_text", "_varchar"):
            return f"""coalesce(array_remove({self.column("tags")}::text[] COLLATE "default", NULL), ARRAY[]::text[])"""
        return f"{self._own('_tags_of_text')}({self.text('tags')})"

    def _available(self) -> str:
        text = f"lower({self.text('available')})"
        return availability(text, f"{self._own('_number_of_text')}({text})")

    def _id_type(self, role: str) -> str:
        return self.shape.id_types.get(role, "text")

    def _is_blank(self, role: str) -> str:
        if role not in self.roles:
            return "true"
        is_plain = self._type(role) in (*NUMBERS, *TIMES) and not self._nobody(role)
        return f"{self.column(role) if is_plain else self.text(role)} IS NULL"

    def _type(self, role: str) -> str:
        return self.query.types[self.roles[role]]

    def _own(self, name: str) -> str:
        return sql.Identifier(self.schema, name).as_string()
