"""How close refreshing stays to a full build."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks import public
from benchmarks.harness import table
from itemcf_db import Recommender
from itemcf_db.evaluation.metrics import list_tallies
from itemcf_db.evaluation.splits import Rows


@click.command()
@public.DATA
def main(data: Path) -> None:
    """Build on the first 90% of MovieLens 100k's first fold, and feed the rest in 100 batches."""
    train, test = public.splits(data, "ml-100k")[0]
    table(("model", "full builds", "RMSE", "nDCG@10"), _rows(train.sort_values("time", kind="stable"), test))


def _rows(train: Any, test: Any) -> Iterator[tuple[Any, ...]]:
    start = len(train) * 9 // 10
    for name, auto_build in (("never refreshed", None), ("refreshed", True), ("refreshed, `auto_build=False`", False)):
        with public.loaded(train[:start]) as recommender:
            recommender.build()
            builds = 0
            for rows in np.array_split(np.arange(start, len(train)), 100):
                recommender.load(train.iloc[rows])
                builds += auto_build is not None and recommender.refresh(auto_build=auto_build).kind == "build"
            yield name, builds, *_score(recommender, test)
            if auto_build is False:
                recommender.build()
                yield "a full build", 1, *_score(recommender, test)


def _score(recommender: Recommender, test: Any) -> tuple[str, str]:
    rmse = ((recommender.predict_many(test).prediction - test.rating) ** 2).mean() ** 0.5
    relevant = Rows(*(column.to_numpy() for _, column in test[test.rating >= 4].items()))
    users = np.unique(relevant.users)
    lists = [(user, row.rank, row.item_id) for user, rows in recommender.recommend_many(users).items() for row in rows]
    return f"{rmse:.4f}", f"{list_tallies(users, relevant, np.array(lists), 10)['ndcg'].value():.4f}"
