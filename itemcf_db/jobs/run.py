"""What a build and a refresh share: one locked transaction, so that a killed run leaves nothing behind."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from itemcf_db.errors import ItemCFError
from itemcf_db.limits import explaining_limits
from itemcf_db.model.executor import open_executor
from itemcf_db.model.stages import Tools
from itemcf_db.progress import Progress, Stopwatch, silent
from itemcf_db.results import Build
from itemcf_db.store import upkeep
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.events import counting
from itemcf_db.store.model import history, workers
from itemcf_db.store.ratings import census, changes
from itemcf_db.store.ratings.reading import Reader
from itemcf_db.store.schema import shape as shapes
from itemcf_db.store.schema.shape import Shape

FEW_RATINGS = 5


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    progress: Progress = silent
    threads: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True, kw_only=True)
class Run:
    session: Session
    shape: Shape
    reader: Reader
    tools: Tools
    model: Row[Any] | None
    """The row of the model being served."""
    last: Build | None

    def finish(self, pending: changes.Pending, **columns: Any) -> Build:
        changes.consume(self.session, pending)
        workers.clear_problems(self.session)
        return history.record_build(self.session, changes=pending.count, seconds=self.tools.watch.seconds(), **columns)

    @property
    def settled_feedback(self) -> str | None:
        """The kind of feedback that a refresh keeps. Only a build that somebody asks for may change it.

        The first few ratings of a new schema may be equal by chance, so they settle nothing.
        """
        if self.shape.counts_events:
            return "implicit"
        if not self.model or not self.last:
            return None
        are_events = self.model.low == 1 and self.last.ratings >= FEW_RATINGS
        is_settled = are_events or self.model.feedback == "explicit" or self.model.low < self.model.high
        feedback: str | None = self.model.feedback if is_settled else self.model.requested.get("feedback")
        return feedback


def perform(database: Database, work: Callable[[Run], Build], options: RunOptions) -> Build:
    """Do the work, and then reclaim the rows that it replaced, or that it wrote before it failed."""
    try:
        with explaining_limits("The build", "Lower stored_neighbors, or allow it more."):
            result = _in_transaction(database, work, options)
    except Exception:
        with suppress(ItemCFError):  # the first error is the one to report
            upkeep.after_run(database, analyze=False)
        raise
    if result.kind != "none":
        upkeep.after_run(database, analyze=result.kind == "build")
    return result


def _in_transaction(database: Database, work: Callable[[Run], Build], options: RunOptions) -> Build:
    counting.count_the_uncounted(database)
    with (
        open_executor(threads=options.threads, scheduler=options.scheduler) as executor,
        database.transaction() as session,
    ):
        session.refuse_if_read_only()
        options.progress("waiting for another build", 0, None)
        session.lock("build")
        shape = shapes.read(session)  # under the lock, which an upgrade or a new scale takes too
        if shape is None or not census.is_in_use(session):
            raise ItemCFError("There are no ratings to build on. Load some first, with `itemcf load FILE`.")
        shapes.refuse_newer(session.schema, shape.revision)
        run = Run(
            session=session,
            shape=shape,
            reader=Reader(database, session, shape),
            tools=Tools(executor=executor, watch=Stopwatch(options.progress)),
            model=history.read_model(session),
            last=history.latest_build(session),
        )
        return work(run)
