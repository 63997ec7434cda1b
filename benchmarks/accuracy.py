"""Held-out accuracy through SQL."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks import public
from benchmarks.harness import table


@click.command()
@public.DATA
def main(data: Path) -> None:
    """RMSE and nDCG@10 on random splits of each public data set in the folder DATA, without its times."""
    header = ("data", "RMSE", "bias only", "nDCG@10", "with `score_budget=5000`", "most popular")
    table(header, _rows(data))


def _rows(data: Path) -> Iterator[tuple[Any, ...]]:
    for name in public.SETS:
        tests = [test.iloc[:, :3] for _, test in public.splits(data, name)]
        with public.loaded(public.read(data, name).iloc[:, :3]) as recommender:
            plain, generous = (
                [recommender.evaluate(test, max_users=None, **public.feedback(name), **more) for test in tests]
                for more in ({}, {"score_budget": 5000})
            )
        bias, popular = (
            f"{np.mean([result.baselines[who][metric] for result in plain]):.4f}" if who in plain[0].baselines else None
            for who, metric in (("bias_only", "rmse"), ("most_popular", "ndcg"))
        )
        yield (
            name,
            public.mean_of(plain, "rmse"),
            bias,
            public.mean_of(plain, "ndcg"),
            public.mean_of(generous, "ndcg"),
            popular,
        )
