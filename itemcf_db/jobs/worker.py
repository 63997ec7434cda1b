"""Refreshes whenever ratings change, until told to stop."""

import logging
import threading
import time
from collections.abc import Callable

import psycopg

from itemcf_db.errors import ConnectionLost, ItemCFError
from itemcf_db.jobs.refresh import refresh
from itemcf_db.store import schema
from itemcf_db.store.address import Connection
from itemcf_db.store.database import Database

log = logging.getLogger("itemcf_db")

STOP_CHECK = 0.2  # seconds
RETRY = 1.0


def work(database: Database, stop: threading.Event, poll: float, batch: float) -> None:
    """NOTIFY is only a hint: the worker also looks every `poll` seconds, and whenever it reconnects."""
    report = _once_each()
    connected_before = False
    while not stop.is_set():
        try:
            with database.connect_directly("The worker") as listener:
                listener.execute("LISTEN itemcf")
                silent = listener.execute("SHOW max_prepared_transactions").fetchone() != ("0",)  # see sql/_notify.sql
                report(f"Watching schema {database.schema!r}.")
                connected_before = True
                while not stop.is_set():
                    _refresh_if_due(database, report)
                    if _wait(listener, database.schema, stop, min(poll, RETRY) if silent else poll):
                        stop.wait(batch)  # lets a burst finish
        except (ConnectionLost, psycopg.OperationalError) as error:
            if not connected_before:
                raise
            report(f"{str(error).splitlines()[0]} Reconnecting.")
            stop.wait(RETRY)


def _refresh_if_due(database: Database, report: Callable[[str], None]) -> None:
    try:
        shape = schema.inspect(database)
        due = "SELECT FROM itemcf.changes UNION ALL SELECT FROM itemcf.follow_backlog LIMIT 1"
        if shape and database.fetch(due) and (done := refresh(database, shape)).kind != "none":
            because = f" (full, because {done.reason})" if done.reason else ""
            report(
                f"{done.kind} {done.build_id}{because}: {done.changes:,} changes, "
                f"{done.recomputed_items:,} items recomputed, {done.seconds['total']:.2f} s"
            )
    except ConnectionLost:
        raise
    except ItemCFError as error:
        report(f"No refresh: {error}")


def _wait(listener: Connection, name: str, stop: threading.Event, seconds: float) -> bool:
    """Whether a change to this schema was announced in time."""
    deadline = time.monotonic() + seconds
    while not stop.is_set() and (left := deadline - time.monotonic()) > 0:
        heard = list(listener.notifies(timeout=min(left, STOP_CHECK)))
        if any(note.payload == name for note in heard):
            return True
    return False


def _once_each() -> Callable[[str], None]:
    """A logger that does not repeat its last line, so that a lasting fault is one line."""
    last = ""

    def report(line: str) -> None:
        nonlocal last
        if line != last:
            log.info("%s", last := line)

    return report
