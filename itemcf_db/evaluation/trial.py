"""One training set in a scratch schema, built and then questioned through the real SQL functions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np

from itemcf_db.arrays import NO_TIME, Array, Ratings, from_time
from itemcf_db.errors import ItemCFError
from itemcf_db.evaluation import metrics
from itemcf_db.evaluation.metrics import Tally
from itemcf_db.evaluation.rows import Rows
from itemcf_db.evaluation.splits import Plan, Split
from itemcf_db.evaluation.training import write_rows
from itemcf_db.jobs.build import build
from itemcf_db.jobs.run import RunOptions
from itemcf_db.model.scale import Ends, extremes, measure_ends
from itemcf_db.progress import Stopwatch
from itemcf_db.results import Build
from itemcf_db.store import batches
from itemcf_db.store.connection.database import Database
from itemcf_db.store.events import counting
from itemcf_db.store.model import history, rivals
from itemcf_db.store.schema import scratch
from itemcf_db.store.schema.shape import Shape

RELEVANT_FROM = 0.75  # of the scale: 4 stars out of 1 to 5
RECENT_SHARE = 0.05  # of the training ratings, for the baseline recently_popular


@dataclass(frozen=True, kw_only=True)
class Trial:
    database: Database
    shape: Shape
    split: Split
    plan: Plan
    watch: Stopwatch

    @cached_property
    def users(self) -> Array:
        return np.unique(self.split.test.users)

    def build(self, settings: dict[str, Any]) -> Build:
        with self.watch.stage("build"):
            with self.database.session() as session:
                history.forget_model(session)  # or settings that give an empty model would be refused, not scored
            return build(self.database, settings, RunOptions())

    def has_ratings(self, built: Build) -> bool:
        values = self._rated(self.split.test).values
        return built.settings["feedback"] == "explicit" and len(values) > 0 and bool(np.isfinite(values).all())

    def ratings(self) -> dict[str, Tally]:
        test = self._rated(self.split.test)
        with self.watch.stage("predict"):
            answers = batches.predict_many(self.database, test.users.tolist(), test.items.tolist())
        share = metrics.per_user(self.users, test, np.array([answer.neighbors > 0 for answer in answers]))
        return self._rating_tallies([answer.rating for answer in answers]) | {"neighbor_share": share}

    def bias_only(self) -> dict[str, Tally]:
        test = self._rated(self.split.test)
        with self.database.session() as session:
            return self._rating_tallies(rivals.bias_only(session, test.users.tolist(), test.items.tolist()))

    def relevant(self, built: Build) -> Rows:
        """Each pair once, and only those that a list may hold."""
        test, least = self.split.test, self.plan.relevant
        if least is not None and least > test.values.max():
            raise ItemCFError(f"No test rating reaches relevant={least:g}. Give a lower value.")
        if least is None and built.settings["feedback"] == "explicit":
            least = self._ends.usual_low + RELEVANT_FROM * (self._ends.high - self._ends.usual_low)
        liked = test.take(test.values > 0 if least is None else test.values >= least)
        with self.database.session() as session:
            if liked.details:
                kinds = liked.details.kind_names.to_pylist()
                counting.learn_kinds(session, kinds)
                is_taking = np.isin(kinds, counting.taken_kinds(session))
                liked = liked.take(is_taking[liked.details.kinds]).once_each()
            return liked.take(rivals.may_be_listed(session, liked.users, liked.items, self.plan.repeats))

    def lists(self, relevant: Rows) -> Array:
        """A row of user, rank and item for each entry."""
        with self.watch.stage("recommend"):
            arguments = {"n": self.plan.n, "repeats": self.plan.repeats}
            found = batches.recommend_batches(self.database, np.unique(relevant.users).tolist(), arguments)
            return _as_entries([row[:3] for _, rows in found for row in rows])

    def plain_lists(self, relevant: Rows) -> dict[str, Array]:
        """The baselines' lists, by name."""
        times = self.split.train.times
        windows: dict[str, datetime | None] = {"most_popular": None}
        if self.split.looks_ahead and times.min() < times.max():
            timed = times[times != NO_TIME]
            since = max(np.quantile(times, 1 - RECENT_SHARE, method="lower"), timed.min())
            windows["recently_popular"] = from_time(int(since))
        users = np.unique(relevant.users).tolist()
        n, repeats = self.plan.n, self.plan.repeats
        with self.database.session() as session:
            lists = {name: rivals.popular(session, users, n, since, repeats) for name, since in windows.items()}
            if repeats != "never":
                lists["own_most_frequent"] = rivals.own_most_frequent(session, users, n)
        return {name: _as_entries(rows) for name, rows in lists.items()}

    def list_tallies(self, relevant: Rows, entries: Array) -> dict[str, Tally]:
        return metrics.list_tallies(self.users, relevant, entries, self.plan.n)

    @cached_property
    def _ends(self) -> Ends:
        if self.shape.scale:
            return Ends(*self.shape.scale, usual_low=self.shape.scale[0])
        train = self._rated(self.split.train)
        return measure_ends(
            *extremes(Ratings.from_triples(train.users, train.items, train.values, train.items.max() + 1))
        )

    def _rating_tallies(self, predictions: list[float]) -> dict[str, Tally]:
        """A test rating off the scale counts as its nearest end here too, or one typo would be the whole error."""
        test = self._rated(self.split.test)
        errors = np.array(predictions) - test.values.clip(self._ends.low, self._ends.high)
        return metrics.rating_tallies(self.users, test, errors)

    def _rated(self, rows: Rows) -> Rows:
        """Without those that the model takes for seen but not rated."""
        with self.database.session() as session:
            model = history.read_model(session)
        return rows if model is None or model.unrated is None else rows.take(rows.values != model.unrated)


@contextmanager
def open_trial(database: Database, shape: Shape, split: Split, plan: Plan, watch: Stopwatch) -> Iterator[Trial]:
    numbered = Shape("bigint", "bigint", shape.scale)
    with scratch.scratch_schema(database, numbered) as copy:
        with watch.stage("load"):
            write_rows(copy, split.train)
        yield Trial(database=copy, shape=numbered, split=split, plan=plan, watch=watch)


def fitting(split: Split, requested: dict[str, Any]) -> dict[str, Any]:
    """What to change in the settings: lists ignore time where the test does not look ahead, unless told otherwise."""
    has_times = split.train.times.min() < split.train.times.max()
    return {"use_time": False} if has_times and not split.looks_ahead and "use_time" not in requested else {}


def _as_entries(rows: Sequence[Sequence[int]]) -> Array:
    return np.array(rows, np.int64).reshape(-1, 3)
