"""What workers leave behind for `status`: their last failure, and when one was last alive."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Table, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from itemcf_db.store.connection.session import Session

BEAT = timedelta(seconds=5)
LONGEST_SILENCE = timedelta(seconds=30)


class Failure(NamedTuple):
    at: datetime
    message: str


class Heartbeat(NamedTuple):
    at: datetime
    has_stopped: bool


def last_failure(session: Session) -> Failure | None:
    failure = session.tables.last_failure
    row = session.execute(select(failure.c.failed_at, failure.c.message)).one_or_none()
    return Failure(*row) if row else None


def record_failure(session: Session, message: str) -> None:
    _set_only_row(session, session.tables.last_failure, failed_at=func.now(), message=message)


def last_heartbeat(session: Session) -> Heartbeat | None:
    row = session.execute(select(session.tables.heartbeat.c.seen_at, _is_silent(session))).one_or_none()
    return Heartbeat(*row) if row else None


def beat(session: Session) -> None:
    _set_only_row(session, session.tables.heartbeat, seen_at=func.now())


def sign_off(session: Session) -> None:
    session.execute(delete(session.tables.heartbeat))


def clear_problems(session: Session) -> None:
    """After a run that succeeded. If no worker made it, somebody has taken the work over."""
    session.execute(delete(session.tables.last_failure))
    session.execute(delete(session.tables.heartbeat).where(_is_silent(session)))


def _is_silent(session: Session) -> ColumnElement[bool]:
    return session.tables.heartbeat.c.seen_at < func.now() - LONGEST_SILENCE


def _set_only_row(session: Session, table: Table, **columns: Any) -> None:
    session.execute(insert(table).values(columns).on_conflict_do_update(index_elements=["only_row"], set_=columns))
