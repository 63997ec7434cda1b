"""What a schema holds right now."""

from itemcf_db.results import Status
from itemcf_db.store import history
from itemcf_db.store.database import Database, Session
from itemcf_db.store.schema import Shape


def distinct(column: str) -> str:
    """SQL for a column's distinct values, as `id`, hopping through its index instead of reading every rating."""
    return f"""(WITH RECURSIVE hop(id) AS (
                    (SELECT {column} FROM itemcf.ratings ORDER BY 1 LIMIT 1)
                    UNION ALL
                    SELECT (SELECT {column} FROM itemcf.ratings WHERE {column} > hop.id ORDER BY 1 LIMIT 1)
                    FROM hop WHERE hop.id IS NOT NULL)
                SELECT id FROM hop WHERE id IS NOT NULL)"""


def estimated_ratings(session: Session) -> float:
    """As of the table's last ANALYZE or VACUUM."""
    estimate = "SELECT greatest(reltuples, 0) FROM pg_class WHERE oid = $1::regclass"
    return float(session.one(estimate, session.database.qualified("ratings")))


def has_ratings(database: Database) -> bool:
    return bool(database.fetch("SELECT FROM itemcf.ratings LIMIT 1"))


def is_in_use(session: Session) -> bool:
    """Whether there are ratings or a model."""
    return bool(session.one("SELECT EXISTS (SELECT FROM itemcf.ratings) OR EXISTS (SELECT FROM itemcf.model)"))


def has_more_than_events(database: Database) -> bool:
    """Judged on a sample: an event is a rating of 1."""
    sample = "SELECT FROM (SELECT rating FROM itemcf.ratings LIMIT 1000) few WHERE rating <> 1 LIMIT 1"
    return bool(database.fetch(sample))


def read_status(database: Database, shape: Shape) -> Status:
    with database.transaction("REPEATABLE READ") as session:
        build = history.latest_build(session)
        waiting, *changes = session.run(
            """SELECT count(*), coalesce(sum(ratings), 0)::bigint + (SELECT count(*) FROM itemcf.follow_backlog),
                      extract(epoch FROM now() - min(changed_at))::float8,
                      (SELECT coalesce(sum(deferred), 0) FROM itemcf.item_stats),
                      (SELECT source::text || CASE WHEN copied THEN '' ELSE ' (first copy unfinished)' END
                       FROM itemcf.followed),
                      (SELECT coalesce(sum(copies), 0)::bigint FROM itemcf.followed_rows WHERE user_id IS NULL)
               FROM itemcf.changes"""
        ).fetchall()[0]
        if build and not waiting and not changes[2]:
            counts = build.ratings, build.users, build.items
        else:
            counts = session.run(
                f"""SELECT (SELECT count(*) FROM itemcf.ratings), (SELECT count(*) FROM {distinct("user_id")} u),
                           (SELECT count(*) FROM {distinct("item_id")} i)"""
            ).fetchall()[0]
        changes[0] = max(changes[0], min(waiting, 1))  # forgetting a user with no ratings left still counts
        return Status(database.schema, *counts, *changes, shape.user_type, shape.item_type, build)  # type: ignore[call-arg]
