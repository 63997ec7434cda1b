"""A DuckDB with bounded memory, and a folder for what does not fit in it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from itemcf_db.errors import ItemCFError

OPTIONS: dict[str, Any] = {"memory_limit": "768MB", "threads": 2, "autoinstall_known_extensions": False}


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "") + "'"


@contextmanager
def workspace() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    with (
        tempfile.TemporaryDirectory(prefix="itemcf-") as folder,
        duckdb.connect(config=OPTIONS | {"temp_directory": f"{folder}/spill"}) as engine,
    ):
        engine.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        try:
            yield engine, Path(folder)
        except (duckdb.IOException, duckdb.InvalidInputException, duckdb.OutOfMemoryException) as error:
            raise ItemCFError(f"The input cannot be read: {str(error).splitlines()[0]}") from error
