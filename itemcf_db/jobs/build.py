"""A full build: read every rating, fit everything, publish."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from itemcf_db.arrays import Array, ItemStats, Pairs, Scale
from itemcf_db.errors import ItemCFError
from itemcf_db.model.executor import Executor, open_executor
from itemcf_db.model.fit import Fit
from itemcf_db.model.scale import measure_scale
from itemcf_db.model.shortlists import best_pairs
from itemcf_db.progress import Progress, Stopwatch, silent
from itemcf_db.results import Build
from itemcf_db.settings import Settings
from itemcf_db.store import follow, history, model_tables, reading, status
from itemcf_db.store.database import Database, Session
from itemcf_db.store.model_tables import SIMILARITIES, WEIGHTS, ModelTables
from itemcf_db.store.schema import Shape

FEW_RATINGS = 5
MAX_RATINGS = 2_000_000_000  # positions in the matrix are 32-bit


@dataclass(frozen=True)
class Run:
    """One build or refresh. It is a single transaction, so a killed one leaves nothing behind."""

    database: Database
    shape: Shape
    session: Session
    executor: Executor
    watch: Stopwatch
    changes: history.Changes
    model: dict[str, Any] | None

    def finish(self, kind: str, reason: str | None, settings: dict[str, Any], recomputed: int) -> Build:
        history.consume_changes(self.session, self.changes)
        return history.record_build(
            self.session,
            kind=kind,
            reason=reason,
            settings=settings,
            changes=self.changes.count,
            recomputed_items=recomputed,
            seconds=self.watch.seconds(),
        )


@contextmanager
def start_run(
    database: Database, shape: Shape, progress: Progress, threads: int | None = None, scheduler: str | None = None
) -> Iterator[Run]:
    follow.apply_backlog(database)
    with open_executor(threads, scheduler) as executor, database.transaction() as session:
        if session.is_read_only():
            raise ItemCFError("This connection is read-only. Builds write, so point them at the primary server.")
        progress("waiting for another build", 0, None)
        session.lock("build")
        # The log is read before the ratings, so the ratings hold at least the changes that are marked as seen.
        changes = history.read_changes(session)
        try:
            yield Run(database, shape, session, executor, Stopwatch(progress), changes, history.read_model(session))
        except MemoryError:
            raise ItemCFError("The build ran out of memory. Lower stored_neighbors, or use a larger machine.") from None


def build(
    database: Database, shape: Shape, requested: dict[str, Any],
    progress: Progress = silent, threads: int | None = None, scheduler: str | None = None,
) -> Build:  # fmt: skip
    with database.session() as session:
        in_use = status.is_in_use(session)
    if not in_use:
        raise ItemCFError("There are no ratings to build on. Load some first, with `itemcf load FILE`.")
    with start_run(database, shape, progress, threads, scheduler) as run:
        result = rebuild(run, settings_for(run.model, requested))
    model_tables.vacuum(database, analyze=True)
    return result


def settings_for(model: dict[str, Any] | None, requested: dict[str, Any]) -> dict[str, Any]:
    """No settings repeat the last build's. New ones start afresh, except for `feedback`: that describes the data."""
    last = model["requested"] if model else {}
    return {name: value for name, value in last.items() if name == "feedback" or not requested} | requested


def rebuild(run: Run, requested: dict[str, Any], reason: str | None = None) -> Build:
    settings = Settings.resolve(requested)
    if status.estimated_ratings(run.session) > MAX_RATINGS:
        raise ItemCFError(f"A build takes at most {MAX_RATINGS:,} ratings. Delete the oldest, or split the schema.")
    with run.watch.stage("read"):
        user_ids, item_ids, ratings = reading.read_all(run.database, run.shape)
        scale = _scale(run, ratings.values, settings.feedback, unattended=reason is not None)
    stats, every_item = ItemStats.blank(len(item_ids)), np.ones(len(item_ids), np.bool_)
    fit = Fit(run.executor, settings, scale, stats, every_item, run.watch)
    tables = ModelTables(run.session, run.shape)

    def publish_similarities(similar: Pairs) -> None:
        with run.watch.stage("publish", announced=False):
            tables.clear()
            tables.write_lists(SIMILARITIES, item_ids, similar)
            tables.write_users(user_ids, users)

    # Steps that use one core run beside others.
    with ThreadPoolExecutor(1) as beside:
        prepared = beside.submit(fit.prepare, ratings)
        homeless = fit.cluster(ratings)
        arranged, users = prepared.result()
        similar, overlapping = fit.neighbors(ratings, arranged, users, homeless)
        published = beside.submit(publish_similarities, similar)
        del prepared, similar
        weights = fit.weights(ratings, overlapping, arranged)
        del ratings, arranged, overlapping
        with run.watch.stage("weights"):
            weights = best_pairs(weights, "weights", settings.stored_weights, stats.weight_floor)
        published.result()

    with run.watch.stage("publish"):
        tables.write_lists(WEIGHTS, item_ids, weights)
        tables.write_items(item_ids, stats, every_item)
        history.write_model(
            run.session,
            **vars(scale),
            **settings.for_queries(),
            drift=0,
            requested=settings.model_dump(include=set(requested)),
        )
    used = settings.model_dump() | {"feedback": scale.feedback, "clusters": len(np.unique(stats.cluster_id))}
    return run.finish("build", reason, used, len(item_ids))


def settled_feedback(run: Run) -> str | None:
    """The kind of feedback that a refresh keeps. Only a build that somebody asks for may change it.

    The first few ratings of a new schema may be equal by chance, so they settle nothing.
    """
    last = history.latest_build(run.session)
    if not run.model or not last:
        return None
    events = run.model["low"] == 1 and last.ratings >= FEW_RATINGS
    settled = events or run.model["feedback"] == "explicit" or run.model["low"] < run.model["high"]
    return str(run.model["feedback"]) if settled else run.model["requested"].get("feedback")


def _scale(run: Run, values: Array, feedback: str | None, unattended: bool) -> Scale:
    if run.model and not len(values):  # an emptied table goes on answering
        ends = run.model["low"], run.model["high"]
        return measure_scale(values, feedback or run.model["feedback"], run.shape.scale or ends)
    return measure_scale(values, settled_feedback(run) if unattended else feedback, run.shape.scale)
