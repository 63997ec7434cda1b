"""Held-out accuracy, beside plain baselines."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from itemcf_db import arguments
from itemcf_db.arrays import Array, from_time
from itemcf_db.evaluation.given import read_given
from itemcf_db.evaluation.metrics import LIST_METRICS, RATING_METRICS, Tally, losses
from itemcf_db.evaluation.rows import Rows, read_stored
from itemcf_db.evaluation.splits import Plan, Split, divide
from itemcf_db.evaluation.trial import Trial, fitting, open_trial
from itemcf_db.jobs.build import settings_to_use
from itemcf_db.progress import Progress, Stopwatch
from itemcf_db.results import Build, Evaluation
from itemcf_db.settings import Settings
from itemcf_db.store.connection.database import Database
from itemcf_db.store.events.reading import GUEST
from itemcf_db.store.schema.shape import Shape

HISTORY_BANDS = {"0": (0, 0), "1-4": (1, 4), "5-19": (5, 19), "20-99": (20, 99), "100+": (100, np.inf)}


@dataclass(frozen=True, kw_only=True)
class Fold:
    users: Array
    history: Array
    tallies: dict[str, dict[str, Tally]]
    """By who answered: the model, or a baseline."""
    test_ratings: int
    coverage: float
    settings: dict[str, Any]
    tested_from: datetime | None


class Scored(NamedTuple):
    evaluation: Evaluation
    users: Array
    tallies: dict[str, dict[str, Tally]]
    """As in `Fold`, for all folds together."""


def current_settings(database: Database, requested: dict[str, Any]) -> dict[str, Any]:
    """What `build` would use, given these."""
    with database.session() as session:
        settings = settings_to_use(session, requested)
    Settings.resolve(settings)
    return settings


def evaluate(database: Database, shape: Shape, plan: Plan, requested: dict[str, Any], progress: Progress) -> Evaluation:
    return score_each(database, shape, plan, [requested], progress)[0].evaluation


def score_each(
    database: Database, shape: Shape, plan: Plan, candidates: list[dict[str, Any]], progress: Progress
) -> list[Scored]:
    """On one split, which the first one's seed draws. Its kind of feedback says which test rows are relevant."""
    all_settings, watch = [current_settings(database, requested) for requested in candidates], Stopwatch(progress)
    stored = read_stored(database, shape)
    rows, given = stored.rows, None if plan.test is None else read_given(plan.test, stored, shape)
    plan = plan.for_rows(rows)

    def run(split: Split) -> list[Fold]:
        folds, relevant = [], None
        with open_trial(database, shape, split, plan, watch) as trial:
            for requested, settings in zip(candidates, all_settings, strict=True):
                built = trial.build(settings | fitting(split, requested))
                if plan.n and relevant is None:
                    relevant = trial.relevant(built)
                folds.append(_judge(trial, built, relevant))
        return folds

    by_split = list(database.map(run, divide(rows, given, plan, Settings.resolve(all_settings[0]).seed)))
    return [_summarise(folds, plan, watch) for folds in zip(*by_split, strict=True)]


def _judge(trial: Trial, built: Build, relevant: Rows | None) -> Fold:
    train, test, _ = trial.split
    tallies: dict[str, dict[str, Tally]] = {"model": {}}
    coverage, raters = 0.0, (train.once_each() if train.details else train).users
    if trial.has_ratings(built):
        tallies = {"model": trial.ratings(), "bias_only": trial.bias_only()}
    if relevant is not None:
        entries = trial.lists(relevant)
        coverage = float(np.isin(np.unique(train.items), entries[:, 2]).mean())
        tallies["model"] |= trial.list_tallies(relevant, entries)
        tallies |= {name: trial.list_tallies(relevant, plain) for name, plain in trial.plain_lists(relevant).items()}
    return Fold(
        users=trial.users,
        history=np.bincount(raters[raters != GUEST], minlength=trial.users[-1] + 1)[trial.users],
        tallies=tallies,
        test_ratings=len(test),
        coverage=coverage,
        settings=built.settings,
        tested_from=from_time(int(test.times.min())) if trial.plan.split == "time" else None,
    )


def _warnings(result: Evaluation) -> list[str]:
    def of(metric: str, label: str) -> list[str]:
        baselines = {who: scores[metric] for who, scores in result.baselines.items() if metric in scores}
        return losses(metric, label, getattr(result, metric), baselines)

    unmeasured = {
        "No test row is relevant, so the figures for lists say nothing.": result.n and not result.ranked_users,
        "There are no ratings to predict, so with n=0 nothing was measured.": not result.n and result.rmse is None,
    }
    return of("rmse", "RMSE") + of("ndcg", f"nDCG@{result.n}") + [text for text, holds in unmeasured.items() if holds]


def _summarise(folds: Sequence[Fold], plan: Plan, watch: Stopwatch) -> Scored:
    n = plan.n
    users, lengths = (np.concatenate([getattr(fold, name) for fold in folds]) for name in ("users", "history"))
    parts: dict[str, dict[str, list[Tally]]] = defaultdict(lambda: defaultdict(list))
    for fold in folds:
        for who, tallies in fold.tallies.items():
            for name, tally in tallies.items():
                parts[who][name].append(tally)
    # On tiny data one fold may look implicit and another not: keep what all of them measured.
    pooled = {
        who: {name: reduce(add, each) for name, each in tallies.items() if len(each) == len(folds)}
        for who, tallies in parts.items()
    }
    model = pooled.pop("model", {})
    is_scored = sum(tally.counts for tally in model.values()) > 0
    bands = {label: is_scored & (low <= lengths) & (lengths <= high) for label, (low, high) in HISTORY_BANDS.items()}
    scores: dict[str, Any] = {
        name: model[name].value() if name in model else None
        for name in (*RATING_METRICS, "neighbor_share", *LIST_METRICS)
    }
    intervals = {name: np.quantile(tally.resampled(users), [0.025, 0.975]).tolist() for name, tally in model.items()}
    result = Evaluation(
        **scores,
        coverage=float(np.mean([fold.coverage for fold in folds])) if n else None,
        n=n,
        test_ratings=sum(fold.test_ratings for fold in folds),
        ranked_users=len(np.unique(users[model["ndcg"].counts > 0])) if n else 0,
        intervals={name: (low, high) for name, (low, high) in intervals.items()},
        baselines={who: {name: tally.value() for name, tally in tallies.items()} for who, tallies in pooled.items()},
        by_history=[
            {"history": label, "users": len(np.unique(users[band]))}
            | {name: tally.value(band) if tally.counts @ band else None for name, tally in model.items()}
            for label, band in bands.items()
            if band.any()
        ],
        seconds=watch.seconds(),
        settings=folds[0].settings,
        split=plan.split if plan.test is None else "given",
        cutoff=arguments.moment(plan.cutoff, "cutoff") if plan.cutoff else folds[0].tested_from,
    )
    return Scored(replace(result, warnings=_warnings(result)), users, {"model": model} | pooled)
