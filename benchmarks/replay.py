"""How close refreshing stays to a full build."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks import future, public
from benchmarks.harness import table
from itemcf_db import Recommender
from itemcf_db.evaluation.metrics import list_tallies
from itemcf_db.evaluation.rows import Rows


@click.command()
@public.DATA
def main(data: Path) -> None:
    """Build on the first 90% of the training rows, in order of time, and feed the rest in 100 batches.

    The first table is of MovieLens 100k's first fold without its times, and the second of MovieTweetings' future.
    """
    train, test = public.splits(data, "ml-100k")[0]
    table(
        ("model", "full builds", "RMSE", "nDCG@10"), _rows(train.sort_values("time", kind="stable").iloc[:, :3], test)
    )
    table(("model", "full builds", "nDCG@10 on the future"), _timed_rows(public.events(data, "movietweetings")))


def _rows(train: Any, test: Any) -> Iterator[tuple[Any, ...]]:
    for name, builds, recommender in _replays(train):
        yield name, builds, *_score(recommender, test)


def _timed_rows(events: Any) -> Iterator[tuple[Any, ...]]:
    train, _, wanted = future.split_by_time(events)
    for name, builds, recommender in _replays(train.sort_values("time", kind="stable")):
        yield name, builds, f"{future.score(recommender, wanted):.4f}"


def _replays(train: Any) -> Iterator[tuple[str, int, Recommender]]:
    start = len(train) * 9 // 10
    for name, auto_build in (("never refreshed", None), ("refreshed", True), ("refreshed, `auto_build=False`", False)):
        with public.loaded(train[:start]) as recommender:
            recommender.build()
            builds = 0
            for rows in np.array_split(np.arange(start, len(train)), 100):
                recommender.load(train.iloc[rows])
                if auto_build is not None and recommender.refresh(auto_build=auto_build).kind == "build":
                    builds += 1
            yield name, builds, recommender
            if auto_build is False:
                recommender.build()
                yield "a full build", 1, recommender


def _score(recommender: Recommender, test: Any) -> tuple[str, str]:
    rmse = ((recommender.predict_many(test).prediction - test.rating) ** 2).mean() ** 0.5
    relevant = Rows(*(column.to_numpy() for _, column in test[test.rating >= 4].items()))
    users = np.unique(relevant.users)
    lists = [(user, row.rank, row.item_id) for user, rows in recommender.recommend_many(users).items() for row in rows]
    return f"{rmse:.4f}", f"{list_tallies(users, relevant, np.array(lists), 10)['ndcg'].value():.4f}"
