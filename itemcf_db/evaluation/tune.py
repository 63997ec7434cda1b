"""Searches settings on one part of the ratings, and scores the winner on a part that the search never saw."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

from itemcf_db.errors import ItemCFError
from itemcf_db.evaluation.evaluate import current_settings
from itemcf_db.evaluation.metrics import LIST_METRICS, RATING_METRICS, Tally, losses
from itemcf_db.evaluation.rows import read_stored
from itemcf_db.evaluation.search_space import QUERY_TIME, Search, grid_points
from itemcf_db.evaluation.splits import Plan, Split, divide
from itemcf_db.evaluation.trial import Trial, fitting, open_trial
from itemcf_db.jobs.build import build
from itemcf_db.jobs.run import RunOptions
from itemcf_db.progress import Progress, Stopwatch
from itemcf_db.results import Build, Tuning
from itemcf_db.settings import Settings
from itemcf_db.store.connection.database import Database
from itemcf_db.store.model import history
from itemcf_db.store.schema.shape import Shape

SEARCH_USERS = 2000
MOST_SECONDS = 10**9
CONVINCING = 2.5  # standard errors by which a winner must beat the starting settings


@dataclass(frozen=True, kw_only=True)
class Goal:
    plan: Plan
    metric: str
    seconds: float
    grid: Mapping[str, Sequence[Any]] | None
    apply: bool
    fixed: dict[str, Any]

    def __post_init__(self) -> None:
        has_time = isinstance(self.seconds, Real) and 0 < self.seconds <= MOST_SECONDS
        if self.metric not in (*RATING_METRICS, *LIST_METRICS) or not has_time or not self.plan.n:
            known = ", ".join(RATING_METRICS + LIST_METRICS)
            raise ItemCFError(
                f"tune needs a metric out of {known}, seconds above 0 and at most {MOST_SECONDS:,}, and n of 1 or more."
            )

    @property
    def is_for_ratings(self) -> bool:
        return self.metric in RATING_METRICS

    @property
    def sign(self) -> int:
        """Times this, more is better."""
        return -1 if self.is_for_ratings else 1


class Tried(NamedTuple):
    settings: dict[str, Any]
    score: float


class Contest(NamedTuple):
    """The starting settings against a challenger."""

    default: float
    challenger: float
    is_convincing: bool
    baselines: dict[str, float]


class Scorer:
    """Scores settings on one loaded training set, building only when and what the metric needs."""

    def __init__(self, trial: Trial, goal: Goal) -> None:
        self._trial, self._goal = trial, goal
        self._last: tuple[dict[str, Any], Build] | None = None

    def __call__(self, requested: dict[str, Any]) -> Tally:
        trial, metric = self._trial, self._goal.metric
        settings = Settings.resolve(requested | fitting(trial.split, self._goal.fixed | dict(self._goal.grid or {})))
        built = self._build(settings)
        with trial.database.session() as session:
            history.change_model(session, **settings.for_queries())
        if not self._goal.is_for_ratings:
            relevant = trial.relevant(built)
            return trial.list_tallies(relevant, trial.lists(relevant))[metric]
        if not trial.has_ratings(built):
            raise ItemCFError(
                f"With no test ratings to predict, as with implicit feedback, there is no {metric}. "
                f"Choose one of: {', '.join(LIST_METRICS)}."
            )
        return trial.ratings()[metric]

    def baselines(self) -> dict[str, float]:
        """On the same rows. It needs a build, so it comes after a score."""
        trial, metric = self._trial, self._goal.metric
        if self._goal.is_for_ratings or self._last is None:
            return {"bias_only": trial.bias_only()[metric].value()}
        relevant = trial.relevant(self._last[1])
        return {
            who: trial.list_tallies(relevant, lists)[metric].value()
            for who, lists in trial.plain_lists(relevant).items()
        }

    def _build(self, settings: Settings) -> Build:
        needed = settings.model_dump(exclude=set(QUERY_TIME))
        needed |= (
            {"weight_neighbors": 1, "use_time": False, "use_content": False}
            if self._goal.is_for_ratings
            else {"stored_neighbors": 1}
        )
        if not (self._goal.is_for_ratings and settings.within_cluster):
            needed |= {"clusters": 1, "cluster_sample": 1}
        if self._last is None or self._last[0] != needed:
            self._last = needed, self._trial.build(needed)
        return self._last[1]


def tune(database: Database, shape: Shape, goal: Goal, progress: Progress) -> Tuning:
    deadline, start = time.monotonic() + goal.seconds, _starting_settings(database, goal.fixed)
    points = None if goal.grid is None else grid_points(goal.grid, start, goal.fixed)
    rows = read_stored(database, shape).rows
    plan, seed = goal.plan.for_rows(rows), Settings.resolve(start).seed
    (final,) = divide(rows, None, plan, seed)
    # Rows after a cutoff only score the result, so the winner has to prove itself on rows before it.
    inner = replace(plan, cutoff=None)
    (proving,) = divide(final.train, None, inner, seed) if plan.cutoff else (final,)
    (searching,) = divide(proving.train, None, replace(inner, max_users=SEARCH_USERS), seed + 1)

    with open_trial(database, shape, searching, plan, Stopwatch()) as trial:
        closing_tests = [final] if proving is final else [proving, final]
        tried, interrupted = _search(
            trial, goal, start, points, budget=_Budget(deadline, closing_tests), progress=progress
        )
    best = max(tried, key=lambda one: goal.sign * one.score).settings

    def contest(split: Split, challenger: dict[str, Any]) -> Contest:
        with open_trial(database, shape, split, plan, Stopwatch()) as trial:
            score = Scorer(trial, goal)
            default, baselines = score(start), score.baselines()
            other = score(start | challenger) if challenger else default
        gains = goal.sign * (other.resampled(trial.users) - default.resampled(trial.users))
        is_convincing = default.allows_a_verdict and bool(gains.mean() > CONVINCING * gains.std())
        return Contest(default.value(), other.value(), is_convincing, baselines)

    progress("scoring the winner", 0, None)
    result = contest(proving, best)  # the best of many tries is partly luck
    if not result.is_convincing:
        best, result = {}, result._replace(challenger=result.default)
    if proving is not final:
        result = contest(final, best)

    applied = goal.apply and not interrupted
    if applied:
        build(database, start | best, RunOptions(progress=progress))
    return Tuning(
        metric=goal.metric,
        settings=start | best,
        score=result.challenger,
        default_score=result.default,
        trials=[one._asdict() for one in tried],
        interrupted=interrupted,
        applied=applied,
        split=plan.split,
        baselines=result.baselines,
        warnings=losses(goal.metric, goal.metric, result.challenger, result.baselines)
        + ([] if interrupted else _unfinished(len(tried) - 1, points)),
    )


def _starting_settings(database: Database, fixed: dict[str, Any]) -> dict[str, Any]:
    """The served ones, or those of `like`, with the fixed ones on top. A preset starts afresh."""
    served = {} if fixed.keys() & {"like", "preset"} else current_settings(database, {})
    return current_settings(database, served | fixed)


def _unfinished(tries: int, points: list[dict[str, Any]] | None) -> list[str]:
    if points and tries < len(points):
        return [f"The time ran out after {tries} of the grid's {len(points)} points. Allow more seconds."]
    return [] if tries else ["The time ran out before anything else was tried. Allow more seconds."]


class _Budget(NamedTuple):
    deadline: float
    closing_tests: list[Split]

    def allows(self, trial: Trial, first_try: dict[str, float], longest: float) -> bool:
        """Whether there is time for one more try. Each closing test loads once more, and tries two settings."""
        per_row = (first_try.get("predict", 0) + first_try.get("recommend", 0)) / len(trial.split.test)
        reserve = sum(1.5 * first_try["load"] + 2.5 * longest + 2 * per_row * len(s.test) for s in self.closing_tests)
        return time.monotonic() + longest + reserve <= self.deadline


def _search(
    trial: Trial,
    goal: Goal,
    start: dict[str, Any],
    points: list[dict[str, Any]] | None,
    *,
    budget: _Budget,
    progress: Progress,
) -> tuple[list[Tried], bool]:
    """What was tried, and whether Ctrl-C ended it."""
    search = Search(goal.is_for_ratings, goal.fixed, Settings.resolve(start))
    proposals: Iterable[dict[str, Any]] = search if points is None else points
    score = Scorer(trial, goal)
    tried = [Tried({}, score(start).value())]
    first_try, longest = trial.watch.seconds(), 0.0
    try:
        for proposed in proposals:
            if not budget.allows(trial, first_try, longest):
                break
            began = time.monotonic()
            best = max(tried, key=lambda one: goal.sign * one.score).score
            progress(
                f"tuning: best {goal.metric} {best:.4f}", int(goal.seconds - budget.deadline + began), int(goal.seconds)
            )
            tried.append(Tried(proposed, score(start | proposed).value()))
            search.tell(goal.sign * tried[-1].score)
            longest = max(longest, time.monotonic() - began)
    except KeyboardInterrupt:
        return tried, True
    return tried, False
