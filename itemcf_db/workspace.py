"""A DuckDB with bounded memory, and a folder for what does not fit in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from itemcf_db.errors import ItemCFError
from itemcf_db.limits import explaining_limits
from itemcf_db.temporary_folder import temporary_folder

OPTIONS: dict[str, Any] = {"memory_limit": "768MB", "threads": 2, "autoinstall_known_extensions": False}


class Workspace(NamedTuple):
    engine: duckdb.DuckDBPyConnection
    folder: Path


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "") + "'"


@contextmanager
def workspace() -> Iterator[Workspace]:
    try:
        with (
            explaining_limits("Reading the input"),
            temporary_folder() as folder,
            duckdb.connect(config=OPTIONS | {"temp_directory": f"{folder}/spill"}) as engine,
        ):
            engine.execute("SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'")
            engine.execute("SET GLOBAL pandas_analyze_sample = 1e12")  # or a column's first values would set its type
            try:
                yield Workspace(engine, folder)
            except RuntimeError as error:
                if str(error) != "Query interrupted":  # DuckDB's form of Ctrl-C
                    raise
                engine.interrupt()  # or its other thread would run on
                raise KeyboardInterrupt from None
    except (duckdb.IOException, duckdb.InvalidInputException, UnicodeEncodeError) as error:
        raise ItemCFError(f"The input cannot be read: {str(error).splitlines()[0]}") from error
