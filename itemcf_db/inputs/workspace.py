"""A DuckDB with bounded memory, and a folder for what does not fit in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.scratch import scratch_folder
from itemcf_db.limits import explaining_limits

OPTIONS: dict[str, Any] = {"memory_limit": "768MB", "threads": 2, "autoinstall_known_extensions": False}


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "") + "'"


@contextmanager
def workspace() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    try:
        with (
            explaining_limits("Reading the input"),
            scratch_folder() as folder,
            duckdb.connect(config=OPTIONS | {"temp_directory": f"{folder}/spill"}) as engine,
        ):
            engine.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            try:
                yield engine, folder
            except RuntimeError as error:
                if str(error) != "Query interrupted":  # DuckDB's form of Ctrl-C
                    raise
                engine.interrupt()  # or its other thread would run on
                raise KeyboardInterrupt from None
    except (duckdb.IOException, duckdb.InvalidInputException) as error:
        raise ItemCFError(f"The input cannot be read: {str(error).splitlines()[0]}") from error


@contextmanager
def registered(engine: duckdb.DuckDBPyConnection, name: str, rows: Any) -> Iterator[None]:
    """Lets SQL scan `rows`. What goes wrong in a stream is raised as it is, where DuckDB would give only its text."""
    failures: list[BaseException] = []

    def watched(batches: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        try:
            yield from batches
        except BaseException as failure:
            failures.append(failure)

    is_stream = isinstance(rows, pa.RecordBatchReader)
    engine.register(name, pa.RecordBatchReader.from_batches(rows.schema, watched(rows)) if is_stream else rows)
    yield
    engine.unregister(name)
    if failures:
        raise failures[0]
