"""Keeps users' text as text in spreadsheets and terminals."""

import re

# What a spreadsheet would run as a formula. An apostrophe goes in front on export and comes off on load.
# Leading apostrophes are part of the pattern so that this is reversible. PostgreSQL and DuckDB use it too.
FORMULA = r"'*(\s*[-=+@]|[\t\r])"


def for_spreadsheet(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value) else value


def for_terminal(text: str) -> str:
    """Spell out control characters and those that reverse the direction of writing."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda found: ascii(found[0])[1:-1], text)
