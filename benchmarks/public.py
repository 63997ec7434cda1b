"""The public data sets and their splits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.harness import fresh
from itemcf_db import Recommender

DATA = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
SETS = {
    "ml-100k": ("u.data", "\t", None),
    "ml-1m": ("ratings.dat", "::", None),
    "ml-latest-small": ("ratings.csv", ",", 0),
    "lastfm": ("user_artists.dat", "\t", 0),
    "movietweetings": ("ratings.dat", "::", None),
    "book-crossing": ("BX-Book-Ratings.csv", ";", None),
}


def read(data: Path, name: str) -> Any:
    import pandas as pd

    file, separator, header = SETS[name]
    engine = "python" if separator == "::" else "c"
    frame = pd.read_csv(data / name / file, sep=separator, header=header, engine=engine, encoding="latin-1")
    return frame.set_axis(["user_id", "item_id", "rating", "time"][: frame.shape[1]], axis=1)


def events(data: Path, name: str, quantities: bool = False) -> Any:
    """User, item and time in seconds. Of Online Retail, the lines with a customer and a quantity above 0."""
    import pandas as pd

    if name == "amazon-beauty":
        return pd.read_csv(data / name / "events.csv.gz").rename(columns={"timestamp": "time"})
    if name != "online-retail":
        return read(data, name).drop(columns="rating")
    lines = pd.read_csv(data / name / "orders.csv.gz", parse_dates=["InvoiceDate"])
    lines = lines[lines.CustomerID.notna() & (lines.Quantity > 0)]
    seconds = lines.InvoiceDate.astype("datetime64[s]").astype("int64")
    frame = pd.DataFrame({"user_id": lines.CustomerID.astype("int64"), "item_id": lines.StockCode, "time": seconds})
    return frame.assign(quantity=lines.Quantity) if quantities else frame


def splits(data: Path, name: str) -> list[tuple[Any, Any]]:
    """MovieLens 100k's five published folds. Otherwise every fifth row is tested."""
    frame = read(data, name)
    row = np.arange(len(frame))
    tests = [row // 20_000 == fold for fold in range(5)] if name == "ml-100k" else [row % 5 == 4]
    return [(frame[~test], frame[test]) for test in tests]


def feedback(name: str) -> dict[str, str]:
    return {"feedback": "implicit"} if name == "lastfm" else {}


@contextmanager
def loaded(frame: Any) -> Iterator[Recommender]:
    with fresh("public") as recommender:
        recommender.load(frame)
        yield recommender


def mean_of(results: list[Any], field: str) -> str | None:
    values = [getattr(result, field) for result in results]
    return None if None in values else f"{np.mean(values):.4f}"
