"""What `status` says of the followed sources."""

from datetime import timedelta
from typing import NamedTuple

import psycopg

from itemcf_db.errors import ItemCFError
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.schema import shape
from itemcf_db.store.sources import followed as stored
from itemcf_db.store.sources import triggers
from itemcf_db.store.sources.followed import ITEMS, RATINGS, Followed
from itemcf_db.store.sources.source import look_up

SQL = sql_files.beside(__file__)
PATIENCE = timedelta(hours=1)
CATCH_UP = "Run `itemcf sync`, or keep `itemcf worker` running."


class Following(NamedTuple):
    ratings: str | None
    items: str | None
    waiting: int
    unusable: int
    problems: list[str]


def describe(session: Session) -> Following:
    sources = stored.read(session)
    waiting, unusable = session.run(SQL["queue"]).fetchall()[0]
    return Following(
        ratings=sources[RATINGS].label if RATINGS in sources else None,
        items=sources[ITEMS].label if ITEMS in sources else None,
        waiting=waiting,
        unusable=max(unusable + sum(source.unusable for source in sources.values()), 0),
        problems=[problem for source in sources.values() if (problem := _problem(session, source))],
    )


def is_overdue(session: Session, followed: Followed, interval: timedelta) -> bool:
    return session.one(SQL["is_overdue"], followed.compared_at, interval) is not False


def unreadable(followed: Followed, error: BaseException) -> str:
    """Without the server's details and hints, which may quote rows, or speak of our own grants."""
    from_server = error.__cause__ or error
    cause = f"PostgreSQL says: {from_server.diag.message_primary}." if isinstance(from_server, psycopg.Error) else error
    return (
        f"The source of the {followed.what}, {followed.label}, cannot be followed. {cause} What came from it is kept. "
        "Put it right, and following goes on; or follow another source."
    )


def _problem(session: Session, followed: Followed) -> str | None:
    if problem := _look(session, followed) or followed.problem:
        return problem
    if followed.misfits:
        return (
            f"{followed.label} has rows, {followed.misfits:,} in all, whose ids are not of this schema's types, so "
            "they are left out. Correct them, filter them out in a query, or follow into a schema with text ids."
        )
    if followed.compared_at is None:
        return f"The first copy of {followed.label} has not finished. {CATCH_UP}"
    if is_overdue(session, followed, PATIENCE + timedelta(seconds=60 * followed.compare_seconds)):
        when = f"{followed.compared_at:%Y-%m-%d %H:%M %Z}"
        return f"The {followed.what} were last compared with {followed.label} at {when}. {CATCH_UP}"
    return None


def _look(session: Session, followed: Followed) -> str | None:
    """Only the owner can try the source. Others go by what the last attempt found."""
    if not shape.is_owner(session):
        return None
    try:
        with session.glance():
            stored.act_as_owner(session)
            source = look_up(session, followed)
            amiss = triggers.inspect(session, source)
    except psycopg.errors.LockNotAvailable:
        return None
    except (psycopg.Error, ItemCFError) as error:
        return unreadable(followed, error)
    if amiss.missing:
        return f"{amiss.missing[0]} lacks our triggers, so its writes do not count at commit. {CATCH_UP}"
    if amiss.disabled:
        return f"Our triggers on {amiss.disabled[0]} are disabled, so its writes do not count at commit. Enable them."
    return None
