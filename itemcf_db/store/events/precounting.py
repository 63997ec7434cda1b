"""Counts a first load's pairs while its events are on their way to the server, which would take far longer over it.

DuckDB runs the body of sql/events/_event_pairs.sql, so the rule stands once.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import IO, Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.store.schema.definitions import definitions
from itemcf_db.tables import EVENT_COLUMNS

OPTIONS: dict[str, Any] = {"threads": 1, "autoinstall_known_extensions": False}


def passing_through(
    batches: Iterable[pa.RecordBatch], kinds: pa.Table, end_of_time: datetime, spool: IO[bytes]
) -> Iterator[pa.RecordBatch]:
    """Gives the batches back, which are sorted by pair. Once they have passed, `spooled` gives the ratings."""
    with duckdb.connect(config=OPTIONS) as engine:
        engine.register("event_kinds", kinds)
        engine.execute(
            f"""CREATE MACRO _end_of_time() AS TIMESTAMP '{end_of_time.astimezone(UTC):%Y-%m-%d %H:%M:%S}';
                CREATE MACRO _event_time(rated_at, end_of_time) AS ({_body("_event_time").removeprefix("SELECT")});
                CREATE MACRO _kinds() AS TABLE {_body("_kinds")}"""
        )
        unfinished: list[pa.RecordBatch] = []
        for batch in filter(len, batches):
            yield batch
            rows = pa.Table.from_batches([*unfinished, batch])
            finished = _before_last_pair(rows)
            _count(engine, rows[:finished], spool)
            unfinished = rows[finished:].to_batches()
        if unfinished:
            _count(engine, pa.Table.from_batches(unfinished), spool)


def spooled(spool: IO[bytes]) -> Iterator[pa.RecordBatch]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield from pa.ipc.open_stream(spool)


def _before_last_pair(rows: pa.Table) -> int:
    """The next batch may hold more of that pair. Guests, who come last, make no pairs."""
    users, items = rows.column(0), rows.column(1)
    return len(rows) - (pc.sum(pc.and_(pc.equal(users, users[-1]), pc.equal(items, items[-1]))).as_py() or 0)


def _count(engine: duckdb.DuckDBPyConnection, rows: pa.Table, spool: IO[bytes]) -> None:
    events = rows.rename_columns(EVENT_COLUMNS)
    engine.register("events", events.set_column(4, "happened_at", events["happened_at"].cast(pa.timestamp("us"))))
    pairs = (
        f"SELECT * REPLACE (epoch_us(rated_at) AS rated_at) FROM ({_body('_event_pairs')}) ORDER BY user_id, item_id"
    )
    counted = engine.sql(pairs).to_arrow_table()
    with pa.ipc.new_stream(spool, counted.schema) as stream:
        stream.write_table(counted)


def _body(function: str) -> str:
    return definitions()[function].split("$$")[1].replace("{schema}.", "").strip()
