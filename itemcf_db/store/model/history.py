"""The record of builds, and the one row that describes the served model."""

from dataclasses import fields
from typing import Any

from sqlalchemy import ColumnElement, Row, Table, delete, func, insert, select, update

from itemcf_db.results import Build
from itemcf_db.store.connection.session import Session

KEPT_BUILDS = 1000
BUILD_COLUMNS = [column.name for column in fields(Build)]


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
    return next(iter(_latest(session, 1)), None)


def changes_of_settings(session: Session, n: int) -> list[Build]:
    return _latest(session, n, session.tables.builds.c.requested.is_not(None))


def requested_by(session: Session, build_id: int) -> dict[str, Any] | None:
    """A run's own row may be gone, but not the one that brought its settings."""
    builds, last = session.tables.builds.c, latest_build(session)
    found = _latest(session, 1, builds.requested.is_not(None), builds.build_id <= build_id)
    return found[0].requested if found and last and build_id <= last.build_id else None


def _latest(session: Session, n: int, *conditions: ColumnElement[bool]) -> list[Build]:
    builds = session.tables.builds
    rows = select(*(builds.c[name] for name in BUILD_COLUMNS)).where(*conditions).order_by(builds.c.build_id.desc())
    return [Build(*row) for row in session.execute(rows.limit(n))]


def record_build(session: Session, **columns: Any) -> Build:
    tables, builds = session.tables, session.tables.builds
    users, ratings = session.execute(
        select(func.count(), func.coalesce(func.sum(tables.user_stats.c.ratings), 0))
    ).one()
    items = session.execute(select(func.count()).select_from(tables.item_stats)).scalar()
    new = insert(builds).values(users=users, ratings=ratings, items=items, **columns)
    build = Build(*session.execute(new.returning(*(builds.c[name] for name in BUILD_COLUMNS))).one())
    session.execute(
        delete(builds).where(builds.c.build_id <= build.build_id - KEPT_BUILDS, builds.c.requested.is_(None))
    )
    return build
