"""Searches settings on one part of the ratings, and scores the winner on a part that the search never saw."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.evaluation.evaluate import current_settings
from itemcf_db.evaluation.metrics import LIST_METRICS, RATING_METRICS, Tally
from itemcf_db.evaluation.search_space import QUERY_TIME, Search, grid_points
from itemcf_db.evaluation.splits import Plan, divide, read_rows
from itemcf_db.evaluation.trial import Trial, open_trial
from itemcf_db.jobs.build import build
from itemcf_db.jobs.run import RunOptions
from itemcf_db.progress import Progress, Stopwatch
from itemcf_db.results import Tuning
from itemcf_db.settings import Settings
from itemcf_db.store.connection.database import Database
from itemcf_db.store.model import history
from itemcf_db.store.schema.shape import Shape

SEARCH_USERS = 2000
CONVINCING = 2.5  # standard errors by which a winner must beat the starting settings


class Scorer:
    """Scores settings on one loaded training set, building only when and what the metric needs."""

    def __init__(self, trial: Trial, metric: str) -> None:
        self._trial, self._metric = trial, metric
        self._built: dict[str, Any] | None = None

    def __call__(self, requested: dict[str, Any]) -> Tally:
        for_ratings, settings = self._metric in RATING_METRICS, Settings.resolve(requested)
        needed = settings.model_dump(exclude=set(QUERY_TIME)) | {
            "weight_neighbors" if for_ratings else "stored_neighbors": 1
        }
        if not (for_ratings and settings.within_cluster):
            needed |= {"clusters": 1, "cluster_sample": 1}
        if needed != self._built:
            self._trial.build(needed)
            self._built = needed
        if for_ratings and not self._trial.has_ratings:
            raise ItemCFError(f"Implicit feedback has no {self._metric}. Choose one of: {', '.join(LIST_METRICS)}.")
        with self._trial.database.session() as session:
            history.change_model(session, **settings.for_queries())
        return (self._trial.ratings() if for_ratings else self._trial.lists())[self._metric]


@dataclass(frozen=True, kw_only=True)
class Goal:
    plan: Plan
    metric: str
    seconds: float
    grid: Mapping[str, Sequence[Any]] | None
    apply: bool
    fixed: dict[str, Any]


def tune(database: Database, shape: Shape, goal: Goal, progress: Progress) -> Tuning:
    plan, metric, seconds, grid, apply, fixed = vars(goal).values()
    if metric not in (*RATING_METRICS, *LIST_METRICS) or not seconds > 0 or not plan.n:
        known = ", ".join(RATING_METRICS + LIST_METRICS)
        raise ItemCFError(f"tune needs a metric out of {known}, seconds above 0 and n of 1 or more.")
    began, start = time.monotonic(), current_settings(database, fixed)
    resolved, sign = Settings.resolve(start), -1 if metric in RATING_METRICS else 1
    search = Search(metric in RATING_METRICS, fixed, resolved)
    proposals = search if grid is None else grid_points(grid, start)
    ((seen, unseen),) = divide(*read_rows(database, shape), plan, resolved.seed)
    ((train, validation),) = divide(seen, None, replace(plan, max_users=SEARCH_USERS), resolved.seed + 1)

    tried: list[tuple[dict[str, Any], Tally]] = []
    interrupted, watch = False, Stopwatch()
    try:
        with open_trial(database, shape, train, validation, plan, watch) as trial:
            score = Scorer(trial, metric)
            tried.append(({}, score(start)))
            # The final scoring loads once more and tries two settings, on more rows.
            spent, longest = watch.seconds(), 0.0
            one_try = spent.get("predict", 0) + spent.get("recommend", 0)
            for proposed in proposals:
                now = time.monotonic()
                reserve = 1.5 * spent["load"] + 2.5 * longest + 2 * one_try * len(unseen) / len(validation)
                if now - began + longest + reserve > seconds:
                    break
                progress(
                    f"tuning: best {metric} {sign * max(sign * t.value() for _, t in tried):.4f}",
                    int(now - began),
                    int(seconds),
                )
                tried.append((proposed, score(start | proposed)))
                search.tell(sign * tried[-1][1].value())
                longest = max(longest, time.monotonic() - now)
    except KeyboardInterrupt:
        if not tried:
            raise
        interrupted = True

    best, _ = max(tried, key=lambda pair: sign * pair[1].value())
    progress("scoring the winner", 0, None)
    with open_trial(database, shape, seen, unseen, plan, watch) as trial:
        score = Scorer(trial, metric)
        default = score(start)
        winner = score(start | best) if best else default
    # The best of many tries is partly luck, so it has to prove itself again on the unseen rows.
    gains = sign * (winner.resampled(trial.users) - default.resampled(trial.users))
    if gains.mean() <= CONVINCING * gains.std():
        best, winner = {}, default
    if applied := apply and not interrupted:
        build(database, start | best, RunOptions(progress=progress))
    trials = [{"settings": settings, "score": tally.value()} for settings, tally in tried]
    return Tuning(metric, start | best, winner.value(), default.value(), trials, interrupted, applied)
