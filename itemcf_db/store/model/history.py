"""The record of builds and failures, and the one row that describes the served model."""

from dataclasses import fields
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Row, Table, delete, func, insert, select, update
from sqlalchemy.dialects import postgresql

from itemcf_db.results import Build
from itemcf_db.store.connection.session import Session

KEPT_BUILDS = 1000
BUILD_COLUMNS = [column.name for column in fields(Build)]


class Failure(NamedTuple):
    at: datetime
    message: str


def read_model(session: Session) -> Row[Any] | None:
    return session.execute(select(session.tables.model)).one_or_none()


def write_only_row(session: Session, table: Table, columns: dict[str, Any]) -> None:
    session.execute(delete(table))
    session.execute(insert(table), columns)


def read_clock(session: Session) -> Row[Any]:
    return session.execute(select(session.tables.clock)).one()


def change_model(session: Session, **columns: Any) -> None:
    session.execute(update(session.tables.model).values(columns))


def forget_model(session: Session) -> None:
    session.execute(delete(session.tables.model))


def latest_build(session: Session) -> Build | None:
    builds = session.tables.builds
    latest = select(*(builds.c[name] for name in BUILD_COLUMNS)).order_by(builds.c.build_id.desc()).limit(1)
    row = session.execute(latest).one_or_none()
    return Build(*row) if row else None


def record_build(session: Session, **columns: Any) -> Build:
    tables, builds = session.tables, session.tables.builds
    users, ratings = session.execute(
        select(func.count(), func.coalesce(func.sum(tables.user_stats.c.ratings), 0))
    ).one()
    items = session.execute(select(func.count()).select_from(tables.item_stats)).scalar()
    new = insert(builds).values(users=users, ratings=ratings, items=items, **columns)
    build = Build(*session.execute(new.returning(*(builds.c[name] for name in BUILD_COLUMNS))).one())
    session.execute(delete(builds).where(builds.c.build_id <= build.build_id - KEPT_BUILDS))
    return build


def last_failure(session: Session) -> Failure | None:
    failure = session.tables.last_failure
    row = session.execute(select(failure.c.failed_at, failure.c.message)).one_or_none()
    return Failure(*row) if row else None


def record_failure(session: Session, message: str) -> None:
    latest = {"failed_at": func.now(), "message": message}
    new = postgresql.insert(session.tables.last_failure).values(latest)
    session.execute(new.on_conflict_do_update(index_elements=["only_row"], set_=latest))


def clear_failure(session: Session) -> None:
    session.execute(delete(session.tables.last_failure))
