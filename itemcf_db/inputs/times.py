"""SQL that reads times. What one value leaves open is settled by the whole column, or by the caller."""

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.bad_rows import Problem
from itemcf_db.inputs.vocabulary import GROUPED_EPOCH

CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
NAMED_MONTHS = [
    *(f"%d {month} {year}" for month in ("%b", "%B") for year in ("%y", "%Y")),
    *(f"{month} %d %Y" for month in ("%b", "%B")),
]
ORDERS = {"day-first": "%d/%m/", "month-first": "%m/%d/"}
SPREADSHEET_EPOCH = 25569  # days from its day 0 to 1970


def _parse(text: str, dates: list[str]) -> str:
    return f"epoch_us(try_strptime({text}, {[date + clock for clock in CLOCKS for date in dates]}))"


def staged() -> dict[str, str]:
    """Steps from the text column named `time`. Times are microseconds since 1970."""
    slashed = r"regexp_replace(time, '^(\d+)[-.](\d+)[-.](\d+),?', '\1/\2/\3')"
    words = r"regexp_replace(regexp_replace(time, '^[A-Za-z]+, ', ''), '[-,/ ]+', ' ', 'g')"
    iso = r"epoch_us(TRY_CAST(regexp_replace(time, '^(\d+)\.(\d+)\.', '\1-\2-') AS TIMESTAMPTZ))"
    is_numeric_date = r"regexp_matches(time_text, '^\d\d?[-./]\d\d?[-./]\d\d')"
    return {
        "time_number": f"""coalesce(TRY_CAST(time AS DOUBLE), CASE WHEN regexp_full_match(time, '{GROUPED_EPOCH}')
            THEN regexp_replace(time, '[^0-9]', '', 'g')::DOUBLE END)""",
        "time_text": "CASE WHEN time_number IS NULL THEN time END",
        "time_plain": rf"""CASE WHEN time_text IS NULL OR {is_numeric_date} THEN NULL
            WHEN regexp_matches(time, '^\d{{4}}[-/.]') THEN coalesce({iso}, {_parse(slashed, ["%Y/%m/%d"])})
            ELSE {_parse(words, NAMED_MONTHS)} END""",
        **{
            name.replace(
                "-", "_"
            ): f"CASE WHEN {is_numeric_date} THEN {_parse(slashed, [f'{order}%y', f'{order}%Y'])} END"
            for name, order in ORDERS.items()
        },
    }


SURVEY = """min(time_number), max(time_number), bool_or(day_first IS NOT NULL AND month_first IS NULL),
            bool_or(month_first IS NOT NULL AND day_first IS NULL),
            min({'line': line, 'text': time_text}) FILTER (day_first <> month_first)"""
SHOWN = "coalesce(time_text, time_number::VARCHAR)"


def value(survey: tuple[object, ...], dates: str | None, label: str) -> str:
    """SQL for the time, given a row of SURVEY."""
    low, high, day_evidence, month_evidence, doubtful = survey
    if dates not in (None, *ORDERS):
        raise ItemCFError(f"dates must be day-first or month-first, not {dates!r}.")
    if dates is None and isinstance(doubtful, dict) and day_evidence == month_evidence:
        raise ItemCFError(
            f"In {label}, the date {doubtful['text']!r} on line {doubtful['line']:,} could have the day or the month "
            "first, and the other dates do not settle it. Pass --dates day-first or --dates month-first."
        )
    day_first = dates == "day-first" if dates else day_evidence
    number = """CASE WHEN abs(time_number) < 1e11 THEN time_number * 1e6
                     WHEN abs(time_number) < 1e14 THEN time_number * 1e3
                     WHEN abs(time_number) < 1e17 THEN time_number ELSE time_number / 1e3 END"""
    if isinstance(low, float) and isinstance(high, float):
        # Read as epoch times, each of these would put the whole column within a few months of one date.
        if low >= 25_000 and high < 75_000:
            number = f"round((time_number - {SPREADSHEET_EPOCH}) * 86400) * 1e6"
        elif any(low >= 1950 * digits and high < 2100 * digits for digits in (1e4, 1e8, 1e10)):
            compact = ["%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"]
            number = f"epoch_us(try_strptime(time_number::BIGINT::VARCHAR, {compact}))"
    return f"coalesce(TRY_CAST({number} AS BIGINT), time_plain, {'day_first' if day_first else 'month_first'})"


def problem(time: str) -> Problem:
    in_years_1_to_9999 = f"{time} BETWEEN -62135596800000000 AND 253402300799000000"
    unreadable = f"(time_text IS NOT NULL OR time_number IS NOT NULL) AND ({in_years_1_to_9999}) IS NOT TRUE"
    return Problem(
        unreadable, "has a time that cannot be read", SHOWN, "Name another column with --time, or pass --no-time."
    )
