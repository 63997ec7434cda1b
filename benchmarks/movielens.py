"""Batch prediction and cross-validation against Surprise."""

from pathlib import Path

import click

from benchmarks import ours, peers, public
from benchmarks.harness import THREADS, VERSUS, fresh, isolated, seconds, table, versus


@click.command()
@public.DATA
def main(data: Path) -> None:
    """200,000 predictions on MovieLens 1M, and five folds of 100k."""
    ours.warm_up()
    train, test = (frame.drop(columns="time") for frame in public.splits(data, "ml-1m")[0])
    with public.loaded(train) as recommender:
        recommender.build()
        batch = seconds(lambda: recommender.predict_many(test), 3)
        rmse = float(((recommender.predict_many(test).prediction - test.rating) ** 2).mean() ** 0.5)
    surprise = isolated(peers.surprise_loop, train, test)
    path, stages = data / "ml-100k/u.data", []

    def folds(n: int) -> None:
        with fresh("folds") as recommender:
            recommender.load(path)
            stages.append(recommender.evaluate(folds=5, n=n).seconds)

    ratings_only, with_lists = seconds(lambda: folds(0), 3), seconds(lambda: folds(10), 3)
    serial, parallel = (isolated(peers.surprise_folds, path, jobs)["folds"] for jobs in (1, THREADS))
    table(
        VERSUS,
        [
            versus("`predict_many`, s", batch, "Surprise's loop", surprise["predict"]),
            versus("its RMSE", rmse, "Surprise", surprise["rmse"]),
            versus("five folds to RMSE (`n=0`), s", ratings_only, "Surprise", serial),
            versus("five folds to RMSE (`n=0`), s", ratings_only, f"Surprise, `n_jobs={THREADS}`", parallel),
            versus("five folds with lists too, s", with_lists, "Surprise, RMSE only", serial),
        ],
    )
    table(("seconds, summed over folds", *stages[-1]), [("with lists", *stages[-1].values())])
