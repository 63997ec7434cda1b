"""What is particular to a table of ratings or events."""

import re

import duckdb
import pyarrow.compute as pc

from itemcf_db.ids import MAX_ID_BYTES
from itemcf_db.inputs.check import identifiers, times
from itemcf_db.inputs.check.staged import Part, Problem
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.inputs.guess.guests import BUSIEST, refuse_a_number_for_guests
from itemcf_db.inputs.guess.vocabulary import CLOCK, GROUPING_SPACES, column_values, mostly, plain_name
from itemcf_db.inputs.options import ReadOptions
from itemcf_db.inputs.staging import NUMBER, Meaning
from itemcf_db.spellings import DEFAULT_KIND, MAX_KIND_BYTES, MAX_RATING, NO, PLACEHOLDERS, YES
from itemcf_db.workspace import literal

SHOWN = "coalesce(value_text, value::VARCHAR)"
THOUSANDS = "-?[1-9][0-9]{0,2}([.,][0-9]{3})+"
SPACES = f"[{GROUPING_SPACES}]"
SPACED = f"-?[1-9][0-9]{{0,2}}({SPACES}[0-9]{{3}})+([.,][0-9]+)?"  # as in 1 234,5
DECIMALS = {"point": "replace(cell, ',', '')", "comma": "replace(replace(cell, '.', ''), ',', '.')"}
NO_ID = (*PLACEHOLDERS, r"\N")
NO_KINDS = "Name another column with --kind, or pass --no-kind."


def completed(part: Part) -> Part:
    """A column of dates takes in the column of clock times beside it."""
    table, roles = part
    names = list(map(plain_name, table.names or []))
    if "time" not in roles or "time" not in names or names[roles["time"]] != "date":
        return part
    if not mostly(column_values(table.sample, names.index("time")), CLOCK):
        return part
    places = roles["time"], names.index("time")
    return Part(table.merged(places, lambda both: pc.binary_join_element_wise(*both, " ", null_handling="skip")), roles)


def meanings(part: Part, options: ReadOptions) -> dict[str, Meaning]:
    number = "rating" if "rating" in part.roles else "amount"
    # A file that was saved from a frame has floats for whole numbers, as soon as one is missing.
    basket = rf"if(suffix(cell, '.0'), regexp_replace(cell, '^(\d+)\.0$', '\1'), {identifiers.unless_among(NO_ID)})"
    return {
        "user": identifiers.meaning("user", part.table.typed, NO_ID if "basket" in part.roles else ()),
        "item": identifiers.meaning("item", part.table.typed),
        number: _numbers(part, number, options.decimal),
        "time": times.MEANING,
        "kind": Meaning({"kind_text": "replace(cell, chr(0), '')"}),
        "basket": Meaning({"basket_text": f"replace({basket}, chr(0), '')"}),
    }


def values(engine: duckdb.DuckDBPyConnection, rows: str, part: Part, wanted: Wanted, options: ReadOptions) -> str:
    """SQL for the staged columns, and for what is written."""
    value = "number" if "rating" in part.roles else "if(value_text IS NULL, coalesce(number, 1), number)"
    kind = "kind_text" if "kind" in part.roles else literal(wanted.one_kind(part.table.names) or DEFAULT_KIND)
    moment = times.value(engine, rows, options.dates, part.table.label)
    if "basket" in part.roles and options.guest is None:
        busiest = f"""SELECT user_number::VARCHAR, count(*) FROM {rows} WHERE user_number IS NOT NULL
                      GROUP BY user_number ORDER BY 2 DESC LIMIT {BUSIEST}"""
        refuse_a_number_for_guests(part.table.label, engine.sql(busiest).fetchall())
    is_guest = f"{literal(options.guest_id)} IN (user_number::VARCHAR, user_text)" if options.guest_id else "false"
    users = ", ".join(f"if({is_guest}, NULL, user_{form}) AS user_{form}" for form in ("number", "text", "look"))
    return f"* REPLACE ({users}), {value} AS value, {kind} AS kind, {moment} AS moment"


def problems(first: Part, options: ReadOptions) -> list[Problem]:
    has_ratings = "rating" in first.roles
    number = "a rating" if has_ratings else "an amount"
    are_words = has_ratings and mostly(column_values(first.table.sample, first.roles["rating"]), r".*[^-\d.,].*")
    found = [
        *identifiers.problems("user", excuse="basket_text IS NOT NULL"),
        *identifiers.problems("item"),
        Problem("value IS NULL AND value_text IS NULL", "has no rating, or NaN"),
        Problem(
            f"regexp_full_match(value_text, '{THOUSANDS}')",
            f"has {number} whose mark could be for thousands or decimals",
            SHOWN,
            "Name the decimal mark with --decimal point or --decimal comma.",
        ),
        Problem(
            "value_text IS NOT NULL OR NOT isfinite(value)",
            f"has {number} that is not a finite number",
            SHOWN,
            "Name the columns with --user, --item and --rating, or pass --no-rating for events." if are_words else "",
        ),
        Problem(f"abs(value) > {MAX_RATING}", f"has {number} beyond the limit of {MAX_RATING:g}", SHOWN),
        times.problem("moment"),
        Problem("coalesce(kind, '') = ''", "has no kind"),
        Problem(f"strlen(kind) > {MAX_KIND_BYTES}", f"has a kind of over {MAX_KIND_BYTES} bytes", "kind", NO_KINDS),
        Problem(f"strlen(basket_text) > {MAX_ID_BYTES}", f"has a basket id of over {MAX_ID_BYTES:,} bytes"),
    ]
    if options.scale and has_ratings:
        low, high = options.scale
        wrong = f"has a rating outside the declared scale of {low:g} to {high:g}"
        found.append(Problem(f"value NOT BETWEEN '{low!r}' AND '{high!r}'", wrong, SHOWN))
    return found


def shown(first: Part) -> dict[str, str]:
    of_events = {"kind": "kind_text", "amount": SHOWN, "basket": "basket_text"}
    given = {role: value for role, value in of_events.items() if role in first.roles}
    return (given or {"rating": SHOWN}) | {"time": times.SHOWN}


def _numbers(part: Part, role: str, decimal: str | None) -> Meaning:
    sample = column_values(part.table.sample, part.roles[role]) if role in part.roles else []
    points_are_decimal = decimal == "point" if decimal else part.table.typed or not _has_thousands_points(sample)
    if decimal:
        value = f"TRY_CAST({DECIMALS[decimal]} AS DOUBLE)"
    else:
        value = f"""CASE WHEN NOT regexp_full_match(cell, '{THOUSANDS}') OR {points_are_decimal} AND cell NOT LIKE '%,%'
            THEN TRY_CAST(replace(cell, ',', '.') AS DOUBLE) END"""
    if mostly(sample, f"(?i){'|'.join(YES + NO)}"):
        value = f"CASE WHEN lower(cell) IN {YES} THEN 1 WHEN lower(cell) IN {NO} THEN 0 ELSE {value} END"
    steps = {
        "number": f"""coalesce({value}, CASE WHEN regexp_full_match(cell, '{SPACED}')
            THEN replace(regexp_replace(cell, '{SPACES}', '', 'g'), ',', '.')::DOUBLE END)""",
        "value_text": "CASE WHEN number IS NULL OR NOT isfinite(number) THEN cell END",
    }
    return Meaning(steps, {NUMBER: "number"}, casts_text=points_are_decimal)


def _has_thousands_points(sample: list[str]) -> bool:
    """1.234 is a decimal, except among counts such as 17 where every point has three digits after it."""
    dotted = [text for text in sample if "." in text]
    has_counts = any(re.fullmatch(r"[1-9]\d\d|[2-9]\d|1[1-9]", text) for text in sample)
    return has_counts and bool(dotted) and all(re.fullmatch(THOUSANDS, text) for text in dotted)
