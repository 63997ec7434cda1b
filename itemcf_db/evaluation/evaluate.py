"""Held-out accuracy, beside two baselines."""

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from itemcf_db.arrays import Array
from itemcf_db.evaluation.metrics import LIST_METRICS, RATING_METRICS, Tally
from itemcf_db.evaluation.splits import Plan, Rows, divide, read_rows
from itemcf_db.evaluation.trial import open_trial
from itemcf_db.progress import Progress, Stopwatch
from itemcf_db.results import Evaluation
from itemcf_db.settings import Settings, carried_over
from itemcf_db.store.connection.database import Database
from itemcf_db.store.model import history
from itemcf_db.store.schema.shape import Shape

HISTORY_BANDS = {"0": (0, 0), "1-4": (1, 4), "5-19": (5, 19), "20-99": (20, 99), "100+": (100, np.inf)}


@dataclass(frozen=True)
class Fold:
    users: Array
    history: Array
    tallies: dict[str, dict[str, Tally]]
    """By who answered: the model, or a baseline."""
    test_ratings: int
    coverage: float
    settings: dict[str, Any]


def current_settings(database: Database, requested: dict[str, Any]) -> dict[str, Any]:
    """What `build` would use, given these."""
    Settings.resolve(requested)
    with database.session() as session:
        model = history.read_model(session)
    return carried_over(model.requested if model else {}, requested)


def evaluate(database: Database, shape: Shape, plan: Plan, requested: dict[str, Any], progress: Progress) -> Evaluation:
    settings, watch = current_settings(database, requested), Stopwatch(progress)

    def run(split: tuple[Rows, Rows]) -> Fold:
        train, test = split
        with open_trial(database, shape, train, test, plan, watch) as trial:
            built = trial.build(settings)
            tallies: dict[str, dict[str, Tally]] = {"model": {}}
            if trial.has_ratings:
                tallies["model"] |= trial.ratings()
                tallies["bias_only"] = trial.bias_only()
            if plan.n:
                tallies["model"] |= trial.lists()
                tallies["most_popular"] = trial.most_popular()
        lengths = np.bincount(train.users, minlength=trial.users[-1] + 1)[trial.users]
        coverage = len(np.unique(trial.listed[:, 2])) / built.items
        return Fold(trial.users, lengths, tallies, len(test), coverage, built.settings)

    splits = divide(*read_rows(database, shape, plan.test), plan, Settings.resolve(settings).seed)
    return _summarise(list(database.map(run, splits)), plan.n, watch)


def _summarise(folds: list[Fold], n: int, watch: Stopwatch) -> Evaluation:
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
    bands = {label: (low <= lengths) & (lengths <= high) for label, (low, high) in HISTORY_BANDS.items()}
    scores = {
        name: model[name].value() if name in model else None
        for name in (*RATING_METRICS, "neighbor_share", *LIST_METRICS)
    }
    intervals = {name: np.quantile(tally.resampled(users), [0.025, 0.975]).tolist() for name, tally in model.items()}
    return Evaluation(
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
    )
