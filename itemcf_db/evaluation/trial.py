"""One training set in a scratch schema, built and then questioned through the real SQL functions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import Array, Ratings
from itemcf_db.errors import ItemCFError
from itemcf_db.evaluation import metrics
from itemcf_db.evaluation.metrics import Tally
from itemcf_db.evaluation.splits import Plan, Rows
from itemcf_db.jobs.build import build
from itemcf_db.jobs.run import RunOptions
from itemcf_db.model.scale import extremes, measure_ends
from itemcf_db.progress import Stopwatch
from itemcf_db.results import Build
from itemcf_db.store import batches
from itemcf_db.store.connection.database import Database
from itemcf_db.store.model import history, rivals
from itemcf_db.store.ratings import loading
from itemcf_db.store.schema import scratch
from itemcf_db.store.schema.shape import Shape

BATCH_ROWS = 50_000
RELEVANT_FROM = 0.75  # of the scale: 4 stars out of 1 to 5


@dataclass
class Trial:
    database: Database
    shape: Shape
    train: Rows
    test: Rows
    plan: Plan
    watch: Stopwatch
    users: Array
    explicit: bool = True
    listed: Array = field(default_factory=lambda: np.empty((0, 3), np.int64))

    def build(self, settings: dict[str, Any]) -> Build:
        with self.watch.stage("build"):
            with self.database.session() as session:
                history.forget_model(session)  # or settings that give an empty model would be refused, not scored
            built = build(self.database, settings, RunOptions())
        self.explicit = built.settings["feedback"] == "explicit"
        return built

    @property
    def has_ratings(self) -> bool:
        return self.explicit and bool(np.isfinite(self.test.values).all())

    def ratings(self) -> dict[str, Tally]:
        with self.watch.stage("predict"):
            answers = batches.predict_many(self.database, self.test.users.tolist(), self.test.items.tolist())
        predictions = np.array([answer.rating for answer in answers])
        neighbors = np.array([answer.neighbors for answer in answers])
        share = metrics.per_user(self.users, self.test, neighbors > 0)
        return metrics.rating_tallies(self.users, self.test, predictions) | {"neighbor_share": share}

    def lists(self) -> dict[str, Tally]:
        relevant = self._relevant()
        with self.watch.stage("recommend"):
            found = batches.recommend_batches(self.database, np.unique(relevant.users).tolist(), {"n": self.plan.n})
            self.listed = np.array([row[:3] for _, rows in found for row in rows], np.int64).reshape(-1, 3)
        return metrics.list_tallies(self.users, relevant, self.listed, self.plan.n)

    def bias_only(self) -> dict[str, Tally]:
        with self.database.session() as session:
            predictions = rivals.bias_only(session, self.test.users.tolist(), self.test.items.tolist())
        return metrics.rating_tallies(self.users, self.test, np.array(predictions))

    def most_popular(self) -> dict[str, Tally]:
        relevant = self._relevant()
        with self.database.session() as session:
            rows = rivals.most_popular(session, np.unique(relevant.users).tolist(), self.plan.n)
        return metrics.list_tallies(self.users, relevant, np.array(rows, np.int64).reshape(-1, 3), self.plan.n)

    def _relevant(self) -> Rows:
        _, high, low = (
            (0, *self.shape.scale[::-1])
            if self.shape.scale
            else measure_ends(*extremes(Ratings.from_triples(self.train.users, self.train.items, self.train.values, 0)))
        )
        threshold = low + RELEVANT_FROM * (high - low) if self.explicit else -np.inf
        if self.plan.relevant is not None and self.plan.relevant > self.test.values.max():
            raise ItemCFError(f"No test rating reaches relevant={self.plan.relevant:g}. Give a lower value.")
        return self.test.take(self.test.values >= (threshold if self.plan.relevant is None else self.plan.relevant))


@contextmanager
def open_trial(
    database: Database, shape: Shape, train: Rows, test: Rows, plan: Plan, watch: Stopwatch
) -> Iterator[Trial]:
    numbered = Shape("bigint", "bigint", shape.scale)
    with scratch.scratch_schema(database, numbered) as copy:
        with watch.stage("load"):
            loading.write_ratings(copy, _batches(train), len(train))
        yield Trial(copy, numbered, train, test, plan, watch, np.unique(test.users))


def _batches(rows: Rows) -> Iterator[pa.RecordBatch]:
    for start in range(0, len(rows), BATCH_ROWS):
        part = rows.take(np.arange(start, min(start + BATCH_ROWS, len(rows))))
        timed = np.isfinite(part.times)
        times = pa.array((np.where(timed, part.times, 0) * 1e6).astype(np.int64), mask=~timed)
        columns = [part.users.astype(np.int64), part.items.astype(np.int64), part.values, times]
        yield pa.record_batch(columns, names=["user_id", "item_id", "rating", "rated_at"])
