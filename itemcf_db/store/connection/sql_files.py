"""Reads the named statements that a module keeps in the .sql file beside it."""

import re
from collections.abc import Iterable
from pathlib import Path

from psycopg import sql


def beside(module_file: str) -> dict[str, str]:
    """A statement starts at a line `-- name: ...`. See Session.run for what it may hold."""
    text = Path(module_file).with_suffix(".sql").read_text("utf-8")
    _, *pieces = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return {name: body.strip().removesuffix(";") for name, body in zip(pieces[::2], pieces[1::2], strict=True)}


def name_list(names: Iterable[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, names))
