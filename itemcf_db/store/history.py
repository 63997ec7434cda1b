"""The record of builds, the served model's settings, and the log of changes since."""

from dataclasses import dataclass, fields
from typing import Any

from psycopg.rows import dict_row
from psycopg.types.json import Jsonb

from itemcf_db.results import Build
from itemcf_db.store.database import Session

KEPT_BUILDS = 1000
BUILD_COLUMNS = ", ".join(column.name for column in fields(Build))


@dataclass(frozen=True)
class Changes:
    """Log rows are taken by id, not up to a watermark, so one that commits late is simply left for next time."""

    change_ids: list[int]
    user_ids: list[Any]
    item_ids: list[Any]
    count: int
    need_build: bool


def read_changes(session: Session) -> Changes:
    rows = session.run("SELECT change_id, user_id, item_id, ratings FROM itemcf.changes").fetchall()
    listed = [row for row in rows if row[1] is not None]
    return Changes(
        [row[0] for row in rows],
        [row[1] for row in listed],
        [row[2] for row in listed],
        sum(row[3] for row in rows),
        need_build=len(listed) < len(rows),
    )


def consume_changes(session: Session, changes: Changes) -> None:
    # A locked row is being folded by a writer into one that calls for a build, so there is no need to wait.
    session.run(
        """DELETE FROM itemcf.changes WHERE change_id = ANY (ARRAY(
               SELECT change_id FROM itemcf.changes WHERE change_id = ANY ($1::bigint[]) FOR UPDATE SKIP LOCKED))""",
        changes.change_ids,
    )


def read_model(session: Session) -> dict[str, Any] | None:
    cursor = session.connection.cursor(row_factory=dict_row)
    return cursor.execute(session.database.sql("SELECT * FROM itemcf.model"), prepare=False).fetchone()


def write_model(session: Session, **columns: Any) -> None:
    session.run("DELETE FROM itemcf.model")
    _insert(session, "model", columns, "only_row")


def latest_build(session: Session) -> Build | None:
    row = session.run(f"SELECT {BUILD_COLUMNS} FROM itemcf.builds ORDER BY build_id DESC LIMIT 1").fetchone()
    return Build(*row) if row else None


def record_build(session: Session, **columns: Any) -> Build:
    users, ratings = session.run("SELECT count(*), coalesce(sum(ratings), 0) FROM itemcf.user_stats").fetchall()[0]
    counts = {"users": users, "ratings": ratings, "items": session.one("SELECT count(*) FROM itemcf.item_stats")}
    build = Build(*_insert(session, "builds", columns | counts, BUILD_COLUMNS))
    session.run("DELETE FROM itemcf.builds WHERE build_id <= $1", build.build_id - KEPT_BUILDS)
    return build


def _insert(session: Session, table: str, columns: dict[str, Any], returning: str) -> tuple[Any, ...]:
    slots = ", ".join(f"${number}" for number in range(1, len(columns) + 1))
    values = (Jsonb(value) if isinstance(value, dict) else value for value in columns.values())
    statement = f"INSERT INTO itemcf.{table} ({', '.join(columns)}) VALUES ({slots}) RETURNING {returning}"
    return session.run(statement, *values).fetchall()[0]
