"""Our side of the comparisons. Run these through `isolated`."""

from pathlib import Path
from statistics import median
from typing import Any

import psycopg

from benchmarks.harness import THREADS, database_url, fresh, peak_gigabytes, seconds
from itemcf_db import Recommender
from itemcf_db.cli.made_up import made_up_films
from itemcf_db.tables import Tables


def warm_up() -> None:
    """Imports and compiled kernels, which the peers' times leave out too."""
    with fresh("warm") as small:
        small.load(made_up_films()[0])
        small.load_items(made_up_films()[1])
        small.build()
        small.refresh()


def load(schema: str, path: Path) -> dict[str, Any]:
    warm_up()
    return {"load": seconds(lambda: Recommender(schema=schema).load(path)), "memory": peak_gigabytes()}


def build(schema: str, repeats: int, use_time: bool = True) -> dict[str, Any]:
    warm_up()
    recommender, stages, times, peaks = Recommender(schema=schema), [], [], []
    for _ in range(repeats):
        _clear_model(schema)
        times.append(seconds(lambda: stages.append(recommender.build(threads=THREADS, use_time=use_time).seconds)))
        peaks.append(peak_gigabytes())
    return {name: median(run[name] for run in stages) for name in stages[0]} | {
        "build": median(times),
        "memory": peaks[0],
    }


def _clear_model(schema: str) -> None:
    """Or a repeated build would find its rows stored already, and write none."""
    with psycopg.connect(database_url(), autocommit=True) as connection:
        connection.execute(f"TRUNCATE {', '.join(table.fullname for table in Tables(schema).fitted)}")
