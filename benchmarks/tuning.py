"""Whether `tune` helps, judged on rows that it was never given."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from benchmarks import public
from benchmarks.harness import seconds, table


@click.command()
@public.DATA
@click.option("--metric", default="ndcg")
@click.option("--budget", default=120.0, help="Seconds per data set.")
def main(data: Path, metric: str, budget: float) -> None:
    """Tune on each public data set's training rows."""
    table(("data", "seconds", "trials", f"{metric}, defaults", "tuned", "settings"), _rows(data, metric, budget))


def _rows(data: Path, metric: str, budget: float) -> Iterator[tuple[Any, ...]]:
    for name in public.SETS:
        (train, test), fixed, runs = public.splits(data, name)[0], public.feedback(name), []
        if fixed and metric in ("rmse", "mae"):
            continue
        with public.loaded(train.iloc[:, :3]) as recommender:
            took = seconds(
                lambda runs=runs, fixed=fixed: runs.append(recommender.tune(metric, seconds=budget, **fixed))
            )
            scores = [
                public.mean_of([recommender.evaluate(test, **used)], metric) for used in (fixed, runs[0].settings)
            ]
        yield name, took, len(runs[0].trials), *scores, runs[0].settings
