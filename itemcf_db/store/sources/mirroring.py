"""Brings ratings or events in step with their source. A comparison and a poll only say whose rows to read again."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from psycopg import sql

from itemcf_db.errors import ItemCFError
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.session import Session
from itemcf_db.store.sources.source import Source

SQL = sql_files.beside(__file__)
BATCH_ROWS, USUAL_ROWS = 200_000, 20


class Owner(NamedTuple):
    """A user, or a guest's basket."""

    user_id: Any
    basket_id: str | None
    rows: int | None


def ask_for_comparison(session: Session) -> None:
    session.run(SQL["ask_for_comparison"])


def is_comparison_asked_for(session: Session) -> bool:
    return bool(session.one(SQL["is_comparison_asked_for"]))


def compare(session: Session, source: Source) -> tuple[int, int]:
    """Returns the number of unusable rows, and of those among them whose ids are of the wrong type."""
    parser = source.parser
    found = session.run(SQL["compare"], rows=sql.SQL(parser.rows()), has_ratings=sql.Literal(parser.has_ratings))
    usable, unusable, misfits, held = found.fetchall()[0]
    lost, spoilt = held - usable, unusable - source.followed.unusable
    if lost > held / 2 and spoilt > lost / 2:
        raise ItemCFError(
            f"Of its {usable + unusable:,} rows, {unusable:,} now have ids, a value or a time that cannot be read. "
            "If that is as it should be, follow it again."
        )
    return unusable, misfits


def poll(session: Session, source: Source) -> tuple[datetime, int]:
    """For a source with a time column. Returns where its recent rows now begin, and their number."""
    parser, followed = source.parser, source.followed
    since = followed.recent_since or session.one(SQL["latest_time"], rows=sql.SQL(parser.rows()))
    recent = parser.rows(where=parser.is_from("$1::timestamptz"))
    since, rows = session.run(SQL["poll"], since, followed.recent_rows, rows=sql.SQL(recent)).fetchall()[0]
    return since, rows


def queued_batches(session: Session) -> list[list[Owner]]:
    return list(_batches([Owner(*row) for row in session.run(SQL["owners"])]))


def mirror(session: Session, source: Source, owners: list[Owner]) -> None:
    parser = source.parser
    users, baskets = session.compose("$1::{schema}.user_key[]").as_string(), "$2::text[]"
    session.run(
        SQL["mirror"],
        [owner.user_id for owner in owners if owner.user_id is not None],
        [owner.basket_id for owner in owners if owner.user_id is None],
        users=sql.SQL(users),
        baskets=sql.SQL(baskets),
        as_row=sql.SQL(parser.as_row),
        of_users=sql.SQL(parser.rows(where=parser.is_of("user", users))),
        of_guests=sql.SQL(parser.rows(where=parser.is_of("basket", baskets))),
        has_ratings=sql.Literal(parser.has_ratings),
    )


def _batches(owners: list[Owner]) -> Iterator[list[Owner]]:
    start = rows = 0
    for end, owner in enumerate(owners, 1):
        rows += owner.rows or USUAL_ROWS
        if rows >= BATCH_ROWS or end == len(owners):
            yield owners[start:end]
            start, rows = end, 0
