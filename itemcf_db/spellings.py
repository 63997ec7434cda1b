"""What values mean, as files and queries both read them."""

MAX_RATING, MAX_BOOST = 1e15, 1e6
MAX_KIND_BYTES, MOST_KINDS = 100, 200
DEFAULT_KIND = "purchase"

PLACEHOLDERS = ("NULL", "null", "nan", "NaN", "None", "NA", "N/A", "n/a", "guest", "Guest", "anonymous", "(not set)")
"""Words that stand for no id."""
YES, NO = ("true", "t", "yes", "y", "up", "like"), ("false", "f", "no", "n", "down", "dislike")
IN_STOCK = (*YES, "in stock", "in_stock", "instock", "available", "preorder", "backorder", "onbackorder")
SOLD_OUT = (*NO, "out of stock", "out_of_stock", "outofstock", "unavailable", "sold out", "discontinued")

DATE_ORDERS = ("day-first", "month-first", "year-first")
# Read as epoch seconds, a whole column in any of these ranges would fall on the first days of 1970.
YEARS, MONTHS, SPREADSHEET_DAYS = (1950, 2100), (1950_00, 2100_00), (25_000, 75_000)
# As 2024013112. Epoch seconds of the 2030s lie in the same range, so most of a column must look like hours.
HOURS = 1950_00_00_00, 2100_00_00_00
HOUR = "(19[5-9]|20[0-9])[0-9](0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])([01][0-9]|2[0-3])"
SPREADSHEET_EPOCH = 25_569  # days from its day 0 to 1970


def availability(text: str, number: str) -> str:
    """SQL for DuckDB and PostgreSQL alike, from a value in lower case and as a number, which is then the stock."""
    return f"""CASE WHEN {text} IS NULL OR {text} IN {IN_STOCK} THEN true
                    WHEN {text} IN {SOLD_OUT} THEN false ELSE {number} > 0 END"""
