"""What is particular to a table of ratings or events."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import DEFAULT_KIND, MAX_ID_BYTES, MAX_KIND_BYTES, MAX_RATING, MOST_KINDS
from itemcf_db.inputs import matrices, plain_numbers, times
from itemcf_db.inputs.bad_rows import Problem
from itemcf_db.inputs.cells import MOST_COLUMNS, cell_sql
from itemcf_db.inputs.identifiers import PLACEHOLDERS
from itemcf_db.inputs.staging import Stage
from itemcf_db.inputs.table import Table
from itemcf_db.inputs.vocabulary import CLOCK, GROUPING_SPACES, NO, YES, column_values, mostly, plain_name
from itemcf_db.inputs.workspace import literal

SHOWN = "coalesce(rating_text, rating_value::VARCHAR)"
THOUSANDS = "-?[1-9][0-9]{0,2}([.,][0-9]{3})+"
SPACES = f"[{GROUPING_SPACES}]"
SPACED = f"-?[1-9][0-9]{{0,2}}({SPACES}[0-9]{{3}})+([.,][0-9]+)?"  # as in 1 234,5
DECIMALS = {"point": "replace(_number, ',', '')", "comma": "replace(replace(_number, '.', ''), ',', '.')"}
EVENTS = "If the rows are events with no rating, pass --no-rating."
NO_KINDS = "Name another column with --kind, or pass --no-kind."


@dataclass
class RatingsStage(Stage):
    dates: str | None = None
    decimal: str | None = None
    scale: tuple[float, float] | None = None
    wide: bool = False

    @property
    def has_ratings(self) -> bool:
        """If not, the rows are events."""
        return "rating" in self.roles[0]

    def shaped(self, table: Table) -> Table:
        return matrices.melted(table) if self.wide else table

    def excuse(self, role: str) -> str:
        return "basket_text IS NOT NULL" if role == "user" else "false"

    def blanks(self, role: str, roles: dict[str, int]) -> str:
        may_be_missing = role == "basket" or (role == "user" and "basket" in roles)
        return f"('', '\\N', {PLACEHOLDERS[1:]}" if may_be_missing else super().blanks(role, roles)

    def assign(self, table: Table) -> dict[str, int]:
        roles, names = super().assign(table), list(map(plain_name, table.names or []))
        if "time" in roles and "time" in names and names[roles["time"]] == "date":
            clock = names.index("time")
            if mostly(column_values(table.sample, clock), CLOCK):
                table.cells[roles["time"]] = f"concat_ws(' ', {table.cells[roles['time']]}, {table.cells[clock]})"
        return roles

    def staged_columns(self, table: Table, roles: dict[str, int]) -> dict[str, str]:
        if ("rating" in roles) != self.has_ratings:
            raise ItemCFError(f"Only one of {self.tables[0].label} and {table.label} has ratings. Load them apart.")
        column = _number_column(roles)
        return {
            "_number": "rating" if "rating" in roles else "coalesce(amount, '1')",
            "_value": "1::DOUBLE" if column is None else self._value(table, column),
            "rating_value": f"""coalesce(_value, CASE WHEN regexp_full_match(_number, '{SPACED}')
                THEN replace(regexp_replace(_number, '{SPACES}', '', 'g'), ',', '.')::DOUBLE END)""",
            "rating_text": "CASE WHEN rating_value IS NULL OR NOT isfinite(rating_value) THEN _number END",
            "kind_text": "replace(kind, chr(0), '')",
            # A frame makes floats of whole numbers as soon as one is missing.
            "basket_text": r"regexp_replace(replace(basket, chr(0), ''), '^(\d+)\.0$', '\1')",
            **times.staged(),
        }

    def rows_for_steps(self, table: Table, roles: dict[str, int], plain: Path) -> Any:
        as_saved = all(at < MOST_COLUMNS and table.cells[at] == cell_sql(at) for at in roles.values())
        column = _number_column(roles)
        if as_saved and (column is None or self._numerals_are_plain(table, column)):
            return plain_numbers.set_aside(table.rows, roles, plain)
        return table.rows

    def view_columns(self, part: int) -> str:
        survey = times.Survey(*self.one(times.Survey.query(self.files(part))))
        table = self.tables[part]
        one_kind = literal(self.wanted.one_kind(table.names) or DEFAULT_KIND)
        kind = "kind_text" if "kind" in self.roles[part] else one_kind
        return f"*, {times.value(survey, self.dates, table.label)} AS rated_at, {kind} AS kind"

    def read(self, source: Any, encoding: str | None) -> None:
        super().read(source, encoding)
        number = "a rating" if self.has_ratings else "an amount"
        self.problems += [
            Problem("rating_value IS NULL AND rating_text IS NULL", "has no rating, or NaN"),
            Problem(
                f"regexp_full_match(rating_text, '{THOUSANDS}')",
                f"has {number} whose mark could be for thousands or decimals",
                SHOWN,
                "Name the decimal mark with --decimal point or --decimal comma.",
            ),
            Problem("rating_text IS NOT NULL", f"has {number} that is not a finite number", SHOWN, self._hint()),
            Problem(f"abs(rating_value) > {MAX_RATING}", f"has {number} beyond the limit of {MAX_RATING:g}", SHOWN),
            times.problem("rated_at"),
            Problem("coalesce(kind, '') = ''", "has no kind"),
            Problem(f"strlen(kind) > {MAX_KIND_BYTES}", f"has a kind of over {MAX_KIND_BYTES} bytes", "kind", NO_KINDS),
            Problem(f"strlen(basket_text) > {MAX_ID_BYTES}", f"has a basket id of over {MAX_ID_BYTES:,} bytes"),
        ]
        if self.scale and self.has_ratings:
            low, high = self.scale
            wrong = f"has a rating outside the declared scale of {low:g} to {high:g}"
            self.problems.append(Problem(f"rating_value NOT BETWEEN '{low!r}' AND '{high!r}'", wrong, SHOWN))

    def shown(self) -> dict[str, str]:
        of_events = {"kind": "kind_text", "amount": SHOWN, "basket": "basket_text"}
        given = {role: value for role, value in of_events.items() if role in self.roles[0]}
        return super().shown() | (given or {"rating": SHOWN}) | {"time": times.SHOWN}

    def tally(self) -> list[tuple[str, int, int, int, int]]:
        """For each kind of event: its rows, and those of guests, with an amount below 0, and with one of 0."""
        return self.engine.execute(
            f"""SELECT kind, count(*), count_if(user_number IS NULL AND user_text IS NULL), count_if(rating_value < 0),
                       count_if(rating_value = 0)
                FROM {self.usable_rows} GROUP BY kind LIMIT {MOST_KINDS + 1}"""
        ).fetchall()

    def events(self) -> Iterator[pa.RecordBatch]:
        """The columns of `events`, sorted by pair."""
        return self.in_order("kind, rating_value, rated_at, basket_text")

    def batches(self) -> Iterator[pa.RecordBatch]:
        """User, item, rating and time, sorted. A repeated pair keeps its latest time, or else its last row."""
        return self.usable("rating_value, rated_at", order="rated_at DESC NULLS LAST,")

    def _value(self, table: Table, column: int) -> str:
        if self.decimal not in (None, *DECIMALS):
            raise ItemCFError(f"decimal must be point or comma, not {self.decimal!r}.")
        if self.decimal:
            return f"TRY_CAST({DECIMALS[self.decimal]} AS DOUBLE)"
        ambiguous = f"regexp_full_match(_number, '{THOUSANDS}')"
        value = f"CASE WHEN NOT {ambiguous} THEN TRY_CAST(replace(_number, ',', '.') AS DOUBLE) END"
        if self._numerals_are_plain(table, column):
            value = f"coalesce(TRY_CAST(_number AS DOUBLE), {value})"
        if mostly(column_values(table.sample, column), f"(?i){'|'.join(YES + NO)}"):
            return f"CASE WHEN lower(_number) IN {YES} THEN 1 WHEN lower(_number) IN {NO} THEN 0 ELSE {value} END"
        return value

    def _numerals_are_plain(self, table: Table, column: int) -> bool:
        """1.234 is a decimal, except among counts such as 17 where every point has three digits after it."""
        if self.decimal:
            return self.decimal == "point"
        values = column_values(table.sample, column)
        dotted = [text for text in values if "." in text]
        has_counts = not table.typed and any(re.fullmatch(r"[1-9]\d\d|[2-9]\d|1[1-9]", text) for text in values)
        return not (has_counts and dotted and all(re.fullmatch(THOUSANDS, text) for text in dotted))

    def _hint(self) -> str:
        values = column_values(self.tables[0].sample, self.roles[0]["rating"]) if self.has_ratings else []
        return EVENTS if mostly(values, r"\D+") else ""


def _number_column(roles: dict[str, int]) -> int | None:
    return roles.get("rating", roles.get("amount"))
