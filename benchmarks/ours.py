"""Our side of the comparisons. Run these through `isolated`."""

from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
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


def build(schema: str, repeats: int, uses_all: bool = True) -> dict[str, Any]:
    """`uses_all` is for time and content."""
    warm_up()
    settings = {"threads": THREADS, "use_time": uses_all, "use_content": uses_all}
    recommender, stages, times, peaks = Recommender(schema=schema), [], [], []
    for _ in range(repeats):
        _clear_model(schema)
        times.append(seconds(lambda: stages.append(recommender.build(**settings).seconds)))
        peaks.append(peak_gigabytes())
    return {name: median(run[name] for run in stages) for name in stages[0]} | {
        "build": median(times),
        "memory": peaks[0],
    }


def write_and_refresh(
    recommender: Recommender, frame: Any, items: Any, random: np.random.Generator
) -> tuple[float, float]:
    """The seconds for loading 1,000 ratings of these items by the frame's users, and for the refresh."""
    users, ratings = frame.user_id.unique(), frame.rating.sample(1000, random_state=random)
    rows = list(zip(random.choice(users, 1000).tolist(), random.choice(items, 1000).tolist(), ratings, strict=True))
    return seconds(lambda: recommender.load(rows)), seconds(recommender.refresh)


def _clear_model(schema: str) -> None:
    """Or a repeated build would find its rows stored already, and write none."""
    with psycopg.connect(database_url(), autocommit=True) as connection:
        connection.execute(f"TRUNCATE {', '.join(table.fullname for table in Tables(schema).fitted)}")
