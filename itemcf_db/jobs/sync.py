"""When followed sources are read: on demand, before a build or a refresh, and at the worker's pace."""

import logging
import threading
import time
from contextlib import suppress
from datetime import timedelta

from itemcf_db.errors import ItemCFError, TableBusy
from itemcf_db.results import Sync
from itemcf_db.store.connection.database import Database
from itemcf_db.store.sources import followed as stored
from itemcf_db.store.sources import problems, syncing
from itemcf_db.store.sources.followed import ITEMS, RATINGS, Followed

log = logging.getLogger("itemcf_db")

REST = 20  # times as long as the work took
SHORTEST_REST = {RATINGS: 5.0, ITEMS: 2.0}  # seconds between comparisons
NEGLIGIBLE = 0.25
PATIENCE, PAUSE = 5.0, 0.25


def sync(database: Database) -> Sync:
    with database.session() as session:
        session.refuse_if_read_only()
        sources = stored.read(session)
    if not sources:
        raise ItemCFError("Nothing is followed. Start with `itemcf follow` or `itemcf follow-items`.")
    read = {what: patiently(database, what) for what in sources}
    with database.transaction() as session:
        found = problems.describe(session).problems
    for problem in found:
        log.warning("%s", problem)
    return Sync(rows=read.get(RATINGS, 0), items=read.get(ITEMS, 0), problems=found)


def patiently(database: Database, what: str) -> int:
    """A full round. We never wait long for a lock, so a busy table is tried again."""
    deadline = time.monotonic() + PATIENCE
    while (read := syncing.catch_up(database, what, in_full=True)) is None:
        if time.monotonic() > deadline:
            raise TableBusy(
                f"Another transaction is holding rows of the {what}, or their source, so some are not in step yet. "
                "The worker will see to them, or run `itemcf sync` when it has ended."
            )
        time.sleep(PAUSE)
    return read


def before_run(database: Database, *, in_full: bool) -> None:
    """A refresh compares too, where that takes no time or is due."""
    sources = _sources(database)
    if not sources:
        return
    for what, followed in sources.items():
        is_due = in_full or followed.compare_seconds < NEGLIGIBLE or _is_due(database, followed)
        if is_due or what == RATINGS:
            syncing.catch_up(database, what, in_full=is_due)
    for followed in _sources(database).values():
        if followed.problem:
            log.warning("%s", followed.problem)


def after_upgrade(database: Database) -> None:
    if RATINGS in _sources(database):
        with suppress(ItemCFError):  # the next round tries again, and reports it
            syncing.set_triggers(database)


class Pacer:
    """Keeps the worker's comparisons, and its rounds between them, each to a twentieth of the time."""

    def __init__(self, database: Database, stop: threading.Event) -> None:
        self._database, self._stop = database, stop
        self._resting_until = dict.fromkeys(SHORTEST_REST, 0.0)
        self._reported: dict[str, str | None] = {}

    def step(self) -> None:
        for what, followed in _sources(self._database).items():
            if followed.problem and followed.problem != self._reported.get(what):
                log.error("%s", followed.problem)
            self._reported[what] = followed.problem
            if time.monotonic() >= self._resting_until[what]:
                self._round(followed)

    def _round(self, followed: Followed) -> None:
        is_due, started = _is_due(self._database, followed), time.monotonic()
        if not is_due and followed.what == ITEMS:
            return
        read = syncing.catch_up(self._database, followed.what, in_full=is_due, is_over=self._stop.is_set)
        has_rest_of_its_own = is_due and read is not None and not followed.problem
        rest = 0 if has_rest_of_its_own else min(REST * (time.monotonic() - started), _interval(followed))
        self._resting_until[followed.what] = time.monotonic() + rest


def _interval(followed: Followed) -> float:
    return max(REST * followed.compare_seconds, SHORTEST_REST[followed.what])


def _is_due(database: Database, followed: Followed) -> bool:
    with database.session() as session:
        return problems.is_overdue(session, followed, timedelta(seconds=_interval(followed)))


def _sources(database: Database) -> dict[str, Followed]:
    with database.session() as session:
        return {} if session.is_read_only() else stored.read(session)
