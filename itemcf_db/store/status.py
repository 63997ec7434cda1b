"""What a schema holds right now, and what is wrong with it."""

import math
from datetime import timedelta

from itemcf_db.results import Status
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.events import counting
from itemcf_db.store.model import history, workers
from itemcf_db.store.ratings import census
from itemcf_db.store.schema.shape import Shape
from itemcf_db.store.sources import problems as sources

SQL = sql_files.beside(__file__)


def read_status(database: Database, shape: Shape, stale_after: float = math.inf) -> Status:
    with database.transaction("REPEATABLE READ") as session:
        build, scale = history.latest_build(session), _scale(session, shape)
        pending, pending_seconds = session.run(SQL["pending"]).fetchall()[0]
        deferred = session.one(SQL["deferred"])
        low, high = scale or (-math.inf, math.inf)
        counts = (build and census.count_from_the_model(session, low, high)) or census.count(session, low, high)
        following = sources.describe(session)
        failure, heartbeat = workers.last_failure(session), workers.last_heartbeat(session)
        unknown_kinds = counting.unknown_kinds(session)

    off_scale = counts.off_scale if scale else 0
    problems = {
        "source": following.problems,
        "worker": _worker_problems(failure, heartbeat),
        "scale": [_off_scale_problem(off_scale, *scale)] if scale and off_scale else [],
        "kinds": [_kinds_problem(unknown_kinds)] if unknown_kinds else [],
        "model": [_stale_problem(pending_seconds)] if pending_seconds and pending_seconds > stale_after else [],
    }
    return Status(
        schema=database.schema,
        ratings=counts.ratings,
        users=counts.users,
        items=counts.items,
        pending_changes=pending + following.waiting,
        pending_seconds=pending_seconds,
        deferred_changes=deferred,
        following=following.ratings,
        following_items=following.items,
        unusable_rows=following.unusable,
        user_type=shape.user_type,
        item_type=shape.item_type,
        build=build,
        scale=scale,
        off_scale=off_scale,
        problems=[sentence for sentences in problems.values() for sentence in sentences],
        failing=[name for name, sentences in problems.items() if sentences],
        worker_seen_at=heartbeat.at if heartbeat else None,
    )


def _scale(session: Session, shape: Shape) -> tuple[float, float] | None:
    model = history.read_model(session)
    if shape.scale or model is None or model.feedback == "implicit":
        return shape.scale
    return model.low, model.high


def _worker_problems(failure: workers.Failure | None, heartbeat: workers.Heartbeat | None) -> list[str]:
    problems = []
    if failure:
        problems.append(f"The worker's last run failed, at {failure.at:%Y-%m-%d %H:%M:%S %Z}: {failure.message}")
    if heartbeat and heartbeat.has_stopped:
        problems.append(
            f"The worker has died, or lost the server. It was last seen at {heartbeat.at:%Y-%m-%d %H:%M:%S %Z}. "
            "Start `itemcf worker` again or, to do without one, run `itemcf refresh`."
        )
    return problems


def _stale_problem(seconds: float) -> str:
    return (
        f"The model is stale: a change has waited for {timedelta(seconds=round(seconds))}. Run `itemcf refresh`, or "
        "keep `itemcf worker` running. If you mean to refresh less often, raise --stale-after."
    )


def _kinds_problem(unknown: list[str]) -> str:
    return (
        f"These kinds of event are unknown, and count as little as a view: {', '.join(map(repr, unknown)):.300}. "
        "Give each a weight in the table event_kinds."
    )


def _off_scale_problem(count: int, low: float, high: float) -> str:
    ratings = "1 rating is" if count == 1 else f"{count:,} ratings are"
    return (
        f"{ratings} off the scale of {low:g} to {high:g}, and read as the scale's nearest end. Correct the rows "
        f"WHERE rating NOT BETWEEN {low:g} AND {high:g}, or declare the scale with `itemcf init --scale LOW HIGH`."
    )
