"""SQL that reads times. What one value leaves open is settled by the whole column, or by the caller."""

from typing import Any, NamedTuple

import duckdb

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.check.staged import Problem
from itemcf_db.inputs.guess.vocabulary import GROUPED_EPOCH
from itemcf_db.inputs.staging import MOMENT, NUMBER, Meaning
from itemcf_db.spellings import HOUR, HOURS, SPREADSHEET_DAYS, SPREADSHEET_EPOCH, YEARS

CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
NAMED_MONTHS = [
    f"{day_and_month} {year}" for day_and_month in ("%d %b", "%d %B", "%b %d", "%B %d") for year in ("%y", "%Y")
]
COMPACT = {1: "%Y", 1e2: "%Y%m", 1e4: "%Y%m%d", 1e8: "%Y%m%d%H%M", 1e10: "%Y%m%d%H%M%S"}  # by the year's place value
# As in mail, in Twitter's API and in JavaScript.
WITH_OFFSETS = ["%d %b %Y %H:%M:%S%z", "%b %d %H:%M:%S%z %Y", "%b %d %Y %H:%M:%S%z"]
# Hours from UTC, as PostgreSQL reads them in a query.
ZONES = {"GMT": 0, "UTC": 0, "WET": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "IST": 5.5}
ZONES |= {"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "HST": -10, "AST": -4}
ZONES |= {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
ISO_IN_UTC = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00(:00)?)?)?"
AMONG_HOURS = f"time_number BETWEEN {HOURS[0]} AND {HOURS[1]}"
SHOWN = "coalesce(time_text, time_number::VARCHAR, time_plain::VARCHAR)"


def _parse(text: str, dates: list[str]) -> str:
    return f"try_strptime({text}, {[date + clock for clock in CLOCKS for date in dates]})"


def _slashed(text: str) -> str:
    return rf"regexp_replace({text}, '^(\d+)[-.](\d+)[-.](\d+),?', '\1/\2/\3')"


def _steps() -> dict[str, str]:
    words = r"regexp_replace(regexp_replace(cell, '^[A-Za-z]+, ', ''), '[-,/ ]+', ' ', 'g')"
    with_minutes = r"regexp_replace(_zoned, '([ T]\d\d)$', '\1:00')"
    iso = rf"TRY_CAST(regexp_replace({with_minutes}, '^(\d+)\.(\d+)\.', '\1-\2-') AS TIMESTAMPTZ)::TIMESTAMP"
    after_the_weekday = rf"try_strptime(regexp_replace(_zoned, '^[A-Za-z]{{3}},? ', ''), {WITH_OFFSETS})::TIMESTAMP"
    offsets = {name: f"{int(hours):+03}:{hours % 1 * 60:02.0f}" for name, hours in ZONES.items()}
    return {
        # The commonest spelling is read first, and spared the slow steps after it.
        "_utc": f"CASE WHEN regexp_full_match(cell, '{ISO_IN_UTC}') THEN TRY_CAST(cell AS TIMESTAMP) END",
        "time_number": f"""CASE WHEN _utc IS NULL THEN coalesce(TRY_CAST(cell AS DOUBLE),
            CASE WHEN regexp_full_match(cell, '{GROUPED_EPOCH}')
            THEN regexp_replace(cell, '[^0-9]', '', 'g')::DOUBLE END) END""",
        "time_text": "CASE WHEN time_number IS NULL AND _utc IS NULL THEN cell END",
        "_numeric_date": rf"""CASE WHEN regexp_matches(time_text, '^\d\d?[-./]\d\d?[-./]\d\d')
            THEN {_slashed("cell")} END""",
        "_named_offset": f"CASE WHEN _numeric_date IS NULL THEN (MAP {offsets})[split_part(time_text, ' ', -1)] END",
        "_zoned": r"""CASE WHEN regexp_matches(time_text, ' [-+]\d{4} [A-Z]{3,5}$')
            THEN regexp_replace(time_text, ' (\S+) \w+$', '\1')
            WHEN _named_offset IS NOT NULL THEN regexp_replace(cell, ' \w+$', _named_offset)
            WHEN _numeric_date IS NULL AND NOT regexp_matches(time_text, ' [A-Z]{3,5}$')
            THEN regexp_replace(time_text, ' (?:GMT|UTC)?([-+][\d:]+)( \(.*\)$)?', '\1') END""",
        "time_plain": rf"""CASE WHEN time_text IS NULL OR _numeric_date IS NOT NULL THEN _utc
            WHEN regexp_matches(cell, '^\d{{4}}[-/.]') THEN coalesce({iso}, {_parse(_slashed("cell"), ["%Y/%m/%d"])})
            ELSE coalesce({_parse(words, NAMED_MONTHS)}, {after_the_weekday}) END""",
        # A format that fails is slow, so the clock is read once, apart from the date.
        "_date": r"regexp_extract(_numeric_date, '^\d+/\d+/\d+')",
        "_clock": f"""epoch_us({_parse("'1970' || _numeric_date[length(_date) + 1:]", ["%Y"])})""",
        "day_first": "epoch_us(try_strptime(_date, ['%d/%m/%y', '%d/%m/%Y'])) + _clock",
        "month_first": "epoch_us(try_strptime(_date, ['%m/%d/%y', '%m/%d/%Y'])) + _clock",
    }


MEANING = Meaning(_steps(), {NUMBER: "time_number", MOMENT: "time_plain"})


class Survey(NamedTuple):
    """What a column's times have in common."""

    low: float | None
    high: float | None
    are_hours: bool | None
    day_evidence: bool | None
    month_evidence: bool | None
    doubtful: dict[str, Any] | None
    """The first date that could have the day or the month first."""
    first_parts: list[int | None]
    last_parts: list[int | None]
    """The least and the greatest, among dates such as 24/01/31."""

    @staticmethod
    def query(rows: str) -> str:
        is_short = r"day_first IS NOT NULL AND regexp_full_match(time_text, '\d\d\D\d\d\D\d\d(\D.*)?')"
        is_hour = f"regexp_full_match(TRY_CAST(time_number AS BIGINT)::VARCHAR, '{HOUR}')"
        return f"""
            SELECT min(time_number), max(time_number), avg(CASE WHEN {AMONG_HOURS} THEN {is_hour}::INT END) > 0.5,
                   bool_or(day_first IS NOT NULL AND month_first IS NULL),
                   bool_or(month_first IS NOT NULL AND day_first IS NULL),
                   min({{'line': line, 'text': time_text}}) FILTER (day_first <> month_first),
                   [min(short[1:2]::INT), max(short[1:2]::INT)], [min(short[7:8]::INT), max(short[7:8]::INT)]
            FROM (SELECT *, CASE WHEN {is_short} THEN time_text END AS short FROM {rows})"""

    @property
    def year_may_be_first(self) -> bool:
        """Days taken for years would spread over decades, while the years taken for days would lie close."""
        first, last = ((high or 0) - (low or 0) for low, high in (self.first_parts, self.last_parts))
        could_be_days = all(1 <= (part or 0) <= 31 for part in self.last_parts)
        return could_be_days and not self.month_evidence and last > max(10, 2 * first)


def value(engine: duckdb.DuckDBPyConnection, rows: str, dates: str | None, label: str) -> str:
    """SQL for the time of these staged rows, in microseconds since 1970."""
    survey = Survey(*engine.execute(Survey.query(rows)).fetchall()[0])
    order = dates or _evident_order(survey, label)
    year_first = f"epoch_us({_parse(_slashed('time_text'), ['%y/%m/%d'])})"
    numeric_date = year_first if order == "year-first" else order.replace("-", "_")
    return f"coalesce(TRY_CAST({_from_number(survey)} AS BIGINT), epoch_us(time_plain), {numeric_date})"


def _evident_order(survey: Survey, label: str) -> str:
    if survey.year_may_be_first:
        raise ItemCFError(
            f"In {label}, the dates could have their two-digit year first or last. "
            "Pass --dates year-first, --dates day-first or --dates month-first."
        )
    if survey.doubtful and survey.day_evidence == survey.month_evidence:
        raise ItemCFError(
            f"In {label}, the date {survey.doubtful['text']!r} on line {survey.doubtful['line']:,} could have the day "
            "or the month first, and the other dates do not settle it. Pass --dates day-first or --dates month-first."
        )
    return "day-first" if survey.day_evidence else "month-first"


def _from_number(survey: Survey) -> str:
    if survey.low is not None and survey.high is not None:
        # Read as epoch times, each of these would put the whole column within a few months of one date.
        if survey.low >= SPREADSHEET_DAYS[0] and survey.high < SPREADSHEET_DAYS[1]:
            return f"round((time_number - {SPREADSHEET_EPOCH}) * 86400) * 1e6"
        for place, spelling in COMPACT.items():
            if survey.low >= YEARS[0] * place and survey.high < YEARS[1] * place:
                return f"epoch_us(try_strptime(time_number::BIGINT::VARCHAR, '{spelling}'))"
    return f"""CASE WHEN {bool(survey.are_hours)} AND {AMONG_HOURS}
                    THEN epoch_us(try_strptime(TRY_CAST(time_number AS BIGINT)::VARCHAR, '%Y%m%d%H'))
                    WHEN abs(time_number) < 1e11 THEN time_number * 1e6
                    WHEN abs(time_number) < 1e14 THEN time_number * 1e3
                    WHEN abs(time_number) < 1e17 THEN time_number ELSE time_number / 1e3 END"""


def problem(time: str) -> Problem:
    in_years_1_to_9999 = f"{time} BETWEEN -62135596800000000 AND 253402300799000000"
    is_given = "(time_text IS NOT NULL OR time_number IS NOT NULL OR time_plain IS NOT NULL)"
    unreadable = f"{is_given} AND ({in_years_1_to_9999}) IS NOT TRUE"
    return Problem(
        unreadable, "has a time that cannot be read", SHOWN, "Name another column with --time, or pass --no-time."
    )
