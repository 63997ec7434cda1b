"""One round of following, in short transactions. What fails is left for the next round, and is reported."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import func

from itemcf_db.errors import ConnectionLost, ItemCFError, TableBusy
from itemcf_db.store import upkeep
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.sources import followed as stored
from itemcf_db.store.sources import items, mirroring, problems, triggers
from itemcf_db.store.sources.followed import ITEMS, RATINGS
from itemcf_db.store.sources.mirroring import Owner
from itemcf_db.store.sources.source import Source, holds_rows, look_up

MOST_FAILURES = 40  # in one round


class NotFollowed(Exception):
    """Somebody has stopped following since the round began."""


def catch_up(
    database: Database, what: str, *, in_full: bool, is_over: Callable[[], bool] = lambda: False
) -> int | None:
    """Returns about how many rows were read again or, for items, changed. None if a lock kept it from finishing."""
    try:
        return _compare_items(database) if what == ITEMS else _catch_up_ratings(database, in_full, is_over)
    except NotFollowed:
        return 0
    except TableBusy:
        return None
    except ConnectionLost:
        raise
    except ItemCFError as error:
        with database.transaction() as session:
            if followed := stored.read(session).get(what):
                stored.change(session, what, problem=problems.unreadable(followed, error))
        return 0


def set_triggers(database: Database) -> None:
    """Each step has a transaction of its own, so that we hold one table at a time."""
    with _source(database, RATINGS) as (session, source):
        mending = triggers.inspect(session, source)
        if mending.body:
            triggers.write_function(session, mending.body)
            mirroring.ask_for_comparison(session)  # the columns have changed, and may no longer be readable
    if mending.stray:
        with suppress(TableBusy), _source(database, RATINGS) as (session, source):
            triggers.remove_all(session)
            renewed = triggers.inspect(session, source)
            triggers.write_function(session, renewed.body)
            mending = renewed
    for table in mending.missing:
        with _source(database, RATINGS) as (session, _):
            triggers.create(session, table)
            mirroring.ask_for_comparison(session)


@contextmanager
def _source(database: Database, what: str) -> Iterator[tuple[Session, Source]]:
    with stored.turn(database) as session:
        followed = stored.read(session).get(what)
        if not followed:
            raise NotFollowed
        source = look_up(session, followed)
        if moved := {name: now for name, now in source.whereabouts.items() if getattr(followed, name) != now}:
            stored.change(session, what, **moved)
        yield session, source


def _catch_up_ratings(database: Database, in_full: bool, is_over: Callable[[], bool]) -> int | None:
    with suppress(TableBusy):
        set_triggers(database)
    with _source(database, RATINGS) as (session, source):
        followed = source.followed
        in_full = in_full or bool(followed.problem) or mirroring.is_comparison_asked_for(session)
        if not source.watched_tables and "time" in source.parser.roles:
            since, rows = mirroring.poll(session, source)
            if (since, rows) != (followed.recent_since, followed.recent_rows):
                stored.change(session, RATINGS, recent_since=since, recent_rows=rows)
        if in_full:
            started = time.monotonic()
            unusable, misfits = mirroring.compare(session, source)
            seconds = time.monotonic() - started
            stored.change(session, RATINGS, unusable=unusable, misfits=misfits, compare_seconds=seconds)
        batches = mirroring.queued_batches(session)

    read = _mirror(database, batches, is_over)
    if in_full and (read is not None or followed.compared_at):
        with database.transaction() as session:
            stored.change(session, RATINGS, problem=None, compared_at=func.now())
    if read:
        upkeep.after_loading_events(database, read, frozen=False)
    return read


def _mirror(database: Database, batches: list[list[Owner]], is_over: Callable[[], bool]) -> int | None:
    """A batch that fails is halved, so that a locked or refused row holds up only its own owner."""
    waiting, read, failures = deque(batches), 0, 0
    left: list[ItemCFError] = []
    while waiting and failures < MOST_FAILURES and not is_over():
        batch, began = waiting.popleft(), False
        try:
            with _source(database, RATINGS) as (session, source):
                began = True
                mirroring.mirror(session, source, batch)
            read += sum(owner.rows or 1 for owner in batch)
        except ItemCFError as error:
            if not began or isinstance(error, ConnectionLost):
                raise
            failures += 1
            if len(batch) > 1:
                waiting.extend((batch[: len(batch) // 2], batch[len(batch) // 2 :]))
            if len(batch) == 1 or failures == MOST_FAILURES:
                left.append(error)
    if refusals := [error for error in left if not isinstance(error, TableBusy)]:
        raise refusals[0]
    return None if waiting or left else read


def _compare_items(database: Database) -> int:
    with _source(database, ITEMS) as (session, source):
        started = time.monotonic()
        usable, unusable = items.tally(session, source.parser)
        if unusable and not usable and holds_rows(session, source.followed):
            raise ItemCFError(f"None of its {unusable:,} rows has an id and an availability that can be read.")
        changed = items.mirror(session, source.parser)
        seconds = time.monotonic() - started
        stored.change(session, ITEMS, problem=None, unusable=unusable, compared_at=func.now(), compare_seconds=seconds)
    upkeep.after_loading_items(database, changed)
    return changed
