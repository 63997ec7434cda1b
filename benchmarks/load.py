"""First loads against a plain COPY, in turn, and the same rows in other forms."""

import csv
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import click
import psycopg

from benchmarks import ours, realistic
from benchmarks.harness import database_url, fresh, isolated, process_seconds, seconds, table

FORM_ROWS = 1_000_000


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=3, show_default=True)
def main(path: Path, rounds: int) -> None:
    """Loading against CSV COPY. PATH is a CSV of integer user, integer item, rating and epoch time."""
    import pandas as pd

    frame = pd.read_csv(path, nrows=FORM_ROWS, header=0, names=["user_id", "item_id", "rating", "rated_at"])
    table(
        ("round", "CSV COPY, s", "`load`, s", "ratio", "`itemcf load`, s", "ratio", "1,000 more rows, s"),
        ((number, *_round(path, frame)) for number in range(1, rounds + 1)),
    )
    ours.warm_up()
    with tempfile.TemporaryDirectory() as folder:
        header = "round", "ratings, s", "with text ids, s", "ratio", "as many events, s", "ratio"
        table(header, _against_others(path, Path(folder), rounds))
        table((f"a first load of {len(frame):,} rows from", "seconds"), _forms(frame, Path(folder)))


def _round(path: Path, frame: Any) -> tuple[Any, ...]:
    copy = _plain_copy(path)
    _checkpoint()
    with fresh("load") as recommender:
        call = isolated(ours.load, recommender.schema, path)["load"]
        batches = (frame.sample(1000, random_state=seed).assign(item_id=10**9 + seed) for seed in range(5))
        more = median(seconds(lambda rows=rows: recommender.load(rows)) for rows in batches)
    _checkpoint()
    with fresh("load") as recommender:
        command = process_seconds(
            sys.executable, "-m", "itemcf_db", "load", path, "--schema", recommender.schema, repeats=1
        )
    _checkpoint()
    return copy, call, f"{copy / call:.2f}", command, f"{copy / command:.2f}", more


def _against_others(path: Path, folder: Path, rounds: int) -> Iterator[tuple[Any, ...]]:
    """All three in order of time."""
    forms = realistic.AS_RATINGS, realistic.WITH_TEXT_IDS, realistic.AS_EVENTS
    sources = [realistic.write(form, path, folder / f"{number}.csv") for number, form in enumerate(forms)]

    def first_load(source: Path) -> float:
        _checkpoint()
        with fresh("load") as recommender:
            return isolated(ours.load, recommender.schema, source)["load"]

    for number in range(1, rounds + 1):
        plain, text, events = map(first_load, sources)
        yield number, plain, text, f"{text / plain:.2f}", events, f"{events / plain:.2f}"


def _forms(frame: Any, folder: Path) -> Iterator[tuple[str, float]]:
    def first_load(source: dict[str, Any]) -> float:
        with fresh("load") as recommender:
            return seconds(lambda: recommender.load(**source))

    dated = frame.assign(rated_at=frame.rated_at.astype("datetime64[s]"))
    short, prefixed = (
        frame.assign(user_id=user + frame.user_id.astype(str), item_id=item + frame.item_id.astype(str))
        for user, item in (("u", "i"), ("user-", "item-"))
    )
    sources: dict[str, dict[str, Any]] = {}
    for name, save in {
        "CSV": lambda path: frame.to_csv(path, index=False),
        "CSV, every value quoted": lambda path: frame.to_csv(path, index=False, quoting=csv.QUOTE_ALL),
        "CSV, text ids such as `u17`": lambda path: short.to_csv(path, index=False),
        "CSV, text ids such as `user-17`": lambda path: prefixed.to_csv(path, index=False),
        "CSV, ISO times": lambda path: dated.to_csv(path, index=False),
        "CSV, month-first times": lambda path: dated.to_csv(path, index=False, date_format="%m/%d/%Y %H:%M"),
        "Parquet": lambda path: frame.to_parquet(path),
        "JSON Lines": lambda path: frame.to_json(path, orient="records", lines=True),
    }.items():
        path = folder / f"form {len(sources)}"
        save(path)
        sources[name] = {"source": path}
    sources |= {"pandas": {"source": frame}, "tuples": {"source": list(frame.itertuples(index=False, name=None))}}
    with fresh("source") as source:
        source.load(frame)
        sources["`--query`"] = {"query": f"SELECT * FROM {source.schema}.ratings"}
        _checkpoint()
        # Each round takes every form in turn, so that a slow minute does not fall on one of them.
        rounds = [[first_load(one) for one in sources.values()] for _ in range(3)]
    yield from zip(sources, map(median, zip(*rounds, strict=True)), strict=True)


def _plain_copy(path: Path) -> float:
    with psycopg.connect(database_url(), autocommit=True) as connection, path.open("rb") as file:

        def copy() -> None:
            with connection.cursor().copy("COPY bench_plain FROM STDIN (FORMAT csv, HEADER)") as stream:
                while chunk := file.read(2**17):
                    stream.write(chunk)

        connection.execute("CREATE TABLE bench_plain (u int8, i int8, rating float8, at int8, PRIMARY KEY (u, i))")
        try:
            connection.execute("CREATE INDEX ON bench_plain (i)")
            return seconds(copy)
        finally:
            connection.execute("DROP TABLE bench_plain")


def _checkpoint() -> None:
    """So that no side pays for the writes of the one before."""
    with psycopg.connect(database_url(), autocommit=True) as connection:
        connection.execute("CHECKPOINT")
    os.sync()
