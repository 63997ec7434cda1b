"""Keeps up with followed sources and refreshes whenever ratings change, until told to stop.

It polls. NOTIFY would make all of the server's notifying writers commit one at a time, and needs a session.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from itemcf_db.errors import ConnectionLost, ItemCFError
from itemcf_db.jobs import setup
from itemcf_db.jobs.refresh import RefreshOptions, refresh
from itemcf_db.jobs.sync import Pacer
from itemcf_db.results import Build
from itemcf_db.store.connection.channel import PING
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.model import workers
from itemcf_db.store.ratings import changes
from itemcf_db.store.schema import shape

log = logging.getLogger("itemcf_db")

FORGETTING_DELAY = timedelta(minutes=10)
LONGEST_POLL = 0.5  # seconds
RECONNECT = 1.0
FIRST_RETRY, LONGEST_RETRY = 2.0, 300.0


@dataclass(frozen=True)
class _Setback:
    """The last run failed."""

    pause: float
    until: float
    is_recorded: bool


def work(database: Database, stop: threading.Event, *, poll: float, batch: float) -> None:
    _check_address(database)
    log.info("Watching schema %r.", database.schema)
    with _beating(database):
        _keep_up(database, stop, poll=poll, batch=batch)


@contextmanager
def _beating(database: Database) -> Iterator[None]:
    """In a thread of its own, since a build may take long. A worker that ends by an error does not sign off."""
    has_ended = threading.Event()

    def tell(news: Callable[[Session], None]) -> None:
        with suppress(ItemCFError), database.session() as session:  # the server or the schema may not be there
            news(session)

    def beat() -> None:
        while not has_ended.is_set():
            tell(workers.beat)
            has_ended.wait(workers.BEAT.total_seconds())

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield
    finally:
        has_ended.set()
        heart.join()
    tell(workers.sign_off)


def _keep_up(database: Database, stop: threading.Event, *, poll: float, batch: float) -> None:
    setback: _Setback | None = None
    pacer, is_connected, is_following = Pacer(database, stop), True, False
    while not stop.is_set():
        try:
            is_resting = _is_resting(database, setback)
            # After a refresh has failed the sources are still followed, but not after a failure that came before it.
            if is_following or not is_resting:
                is_following = False
                is_following = _follow(database, pacer)
                if is_following and not is_resting and _has_work(database):
                    stop.wait(batch)  # lets a burst finish
                    _report(refresh(database, RefreshOptions(catch_up=False, forgetting_delay=FORGETTING_DELAY)))
                    setback = None
            is_connected = True
        except Exception as error:
            if _is_reachable(database):
                setback = _after_failure(database, error, setback)
            else:
                if is_connected:
                    log.error("%s Reconnecting.", error)
                is_connected = False
                stop.wait(RECONNECT)
        stop.wait(min(poll, LONGEST_POLL))


def _check_address(database: Database) -> None:
    """A wrong address or role, or a standby, is an error now. A server that is starting is waited for."""
    try:
        with database.session() as session:
            session.refuse_if_read_only()
            shape.refuse_all_but_the_owner(session, "run its worker")
    except ConnectionLost as error:
        if "the database system is" not in str(error):
            raise


def _is_resting(database: Database, setback: _Setback | None) -> bool:
    if not setback or time.monotonic() >= setback.until:
        return False
    if not setback.is_recorded:
        return True
    with database.session() as session:
        return bool(workers.last_failure(session))  # else somebody has built since, so the cause is gone


def _follow(database: Database, pacer: Pacer) -> bool:
    """Returns whether there is a schema to work on."""
    if setup.for_jobs(database) is None:
        return False
    pacer.step()
    return True


def _has_work(database: Database) -> bool:
    with database.session() as session:
        return changes.any_waiting(session) or changes.forgetting_is_due(session, FORGETTING_DELAY)


def _is_reachable(database: Database) -> bool:
    try:
        database.fetch(PING)
    except ConnectionLost:
        return False
    return True


def _after_failure(database: Database, error: Exception, previous: _Setback | None) -> _Setback:
    pause = min(2 * previous.pause, LONGEST_RETRY) if previous else FIRST_RETRY
    is_expected = isinstance(error, ItemCFError)
    message = str(error) if is_expected else repr(error)
    log.error("The refresh failed, and is tried again in %.0f s. %s", pause, message, exc_info=not is_expected)
    is_recorded = False
    with suppress(ItemCFError), database.session() as session:
        workers.record_failure(session, message)
        is_recorded = True
    return _Setback(pause, time.monotonic() + pause, is_recorded)


def _report(done: Build) -> None:
    if done.kind != "none":
        because = f" (full, because {done.reason})" if done.reason else ""
        work_done = f"{done.changes:,} changes, {done.recomputed_items:,} items recomputed"
        log.info("%s %d%s: %s, %.2f s", done.kind, done.build_id, because, work_done, done.seconds["total"])
