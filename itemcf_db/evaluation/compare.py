"""Several sets of settings on one split, each against the first."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from itemcf_db.arrays import Array
from itemcf_db.errors import ItemCFError
from itemcf_db.evaluation.evaluate import score_each
from itemcf_db.evaluation.metrics import LIST_METRICS, RATING_METRICS, Tally
from itemcf_db.evaluation.splits import Plan
from itemcf_db.progress import Progress
from itemcf_db.results import Comparison, Difference
from itemcf_db.store.connection.database import Database
from itemcf_db.store.schema.shape import Shape

BASELINES = ("bias_only", "most_popular", "recently_popular", "own_most_frequent")


def compare(
    database: Database, shape: Shape, plan: Plan, candidates: Mapping[str, Mapping[str, Any]], progress: Progress
) -> Comparison:
    are_named = isinstance(candidates, Mapping) and all(isinstance(each, Mapping) for each in candidates.values())
    if not are_named or len(candidates) < 2:
        raise ItemCFError('Give two or more sets of settings by name, such as {"now": {}, "new": {"ridge": 100}}.')
    if taken := [name for name in candidates if name in BASELINES]:
        raise ItemCFError(f"{taken[0]!r} is the name of a baseline. Give that set of settings another.")
    scored = score_each(database, shape, plan, [dict(settings) for settings in candidates.values()], progress)
    names, first = list(map(str, candidates)), scored[0]
    rivals = [(name, other.tallies["model"]) for name, other in zip(names[1:], scored[1:], strict=True)]
    rivals += [(name, tallies) for name, tallies in first.tallies.items() if name != "model"]
    rows = []
    for metric in (*LIST_METRICS, *RATING_METRICS):
        if reference := first.tallies["model"].get(metric):
            rows.append(Difference(metric, names[0], reference.value()))
            measured = ((name, tallies[metric]) for name, tallies in rivals if metric in tallies)
            rows += [_difference(metric, name, tally, reference, first.users) for name, tally in measured]
    return Comparison(rows, {name: each.evaluation for name, each in zip(names, scored, strict=True)})


def _difference(metric: str, name: str, tally: Tally, reference: Tally, users: Array) -> Difference:
    low, high = np.quantile(tally.resampled(users) - reference.resampled(users), [0.025, 0.975]).tolist()
    if (low > 0 or high < 0) and tally.allows_a_verdict:
        verdict = "better" if (low > 0) != (metric in RATING_METRICS) else "worse"
    else:
        verdict = "same" if low == high == 0 else "unclear"
    return Difference(metric, name, tally.value(), tally.value() - reference.value(), low, high, verdict)
