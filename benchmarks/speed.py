"""Us and the peers, in turn, on one file."""

import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click
import numpy as np
import psycopg

from benchmarks import ours, peers, realistic
from benchmarks.harness import (
    VERSUS,
    database_url,
    fresh,
    isolated,
    latency,
    process_seconds,
    read_frame,
    sample_pairs,
    seconds,
    table,
    versus,
)
from itemcf_db import Recommender
from itemcf_db.server import programs

REPEATS = 3


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
def main(path: Path) -> None:
    """Every interface, and implicit and similaripy. PATH is a CSV of integer user, integer item, rating and time."""
    with tempfile.TemporaryDirectory() as folder:
        forms = realistic.AS_RATINGS, realistic.WITH_TEXT_IDS
        _compare(*(realistic.write(form, path, Path(folder) / f"{number}.csv") for number, form in enumerate(forms)))


def _compare(path: Path, text_path: Path) -> None:
    frame = read_frame(path)
    pairs, items = sample_pairs(frame), realistic.catalogue(frame.item_id.max())
    with fresh("speed") as recommender:
        us = _measure(recommender, path, frame, pairs, items)
        _pgbench(recommender, frame)
    with fresh("speed") as recommender:
        texts = frame.assign(user_id="user-" + frame.user_id.astype(str), item_id="item-" + frame.item_id.astype(str))
        text_pairs = [(f"user-{user}", f"item-{item}") for user, item in pairs]
        text = _measure(
            recommender, text_path, texts, text_pairs, items.assign(item_id="item-" + items.item_id.astype(str))
        )
        del texts
    implicit = isolated(peers.implicit, path, pairs)
    similaripy = isolated(peers.similaripy, path, REPEATS)
    imports = process_seconds(sys.executable, "-c", "import psycopg, sqlalchemy")
    table(
        VERSUS,
        [
            versus("neighbour stage, s", us["neighbors"], "similaripy", similaripy["neighbors"]),
            versus(
                "the same with `prepare`, s", us["neighbors"] + us["prepare"], "similaripy", similaripy["neighbors"]
            ),
            versus("neighbour stage, s", us["neighbors"], "implicit", implicit["neighbors"]),
            versus("refresh after 1,000 ratings, s", us["refresh"], "our build", us["build"]),
            versus("the same, all on 20 new items, s", us["refresh of new items"], "our build", us["build"]),
            versus("`recommend` median, ms", us["recommend median"], "implicit", implicit["recommend"][0]),
            versus("`itemcf predict` process, s", us["command"], "importing psycopg and SQLAlchemy", imports),
        ],
    )
    table(
        ("what", "integer ids", "text ids", "text / integer"),
        ((k, us[k], text[k], f"{text[k] / us[k]:.2f}") for k in us),
    )


def _measure(
    recommender: Recommender, path: Path, frame: Any, pairs: list[tuple[Any, Any]], catalogue: Any
) -> dict[str, float]:
    recommender.load(path)
    recommender.load_items(catalogue)
    found = isolated(ours.build, recommender.schema, REPEATS)
    for name, call in {
        "predict": recommender.predict,
        "recommend": lambda user, _: recommender.recommend(user, n=10),
        "explain": recommender.explain_recommendation,
    }.items():
        found[f"{name} median"], found[f"{name} p99"] = latency(call, pairs)
    found["predict_many of 200,000"] = seconds(lambda: recommender.predict_many(frame[:200_000]))
    found["recommend_many of 2,000"] = seconds(lambda: recommender.recommend_many([user for user, _ in pairs]))
    found["command"] = process_seconds(
        sys.executable, "-m", "itemcf_db", "predict", *pairs[0], "--schema", recommender.schema
    )
    with psycopg.connect(database_url(), autocommit=True) as connection:
        for rows in (20_000, 200_000):
            connection.execute(
                f"CREATE TABLE bench_pairs AS SELECT * FROM bench_speed.ratings ORDER BY random() LIMIT {rows}"
            )
            connection.execute("ANALYZE bench_pairs")
            query = """EXPLAIN (ANALYZE, TIMING false, FORMAT json)
                       SELECT sum(bench_speed.predict(user_id, item_id)) FROM bench_pairs"""
            (plan,) = connection.execute(query).fetchone()[0]
            connection.execute("DROP TABLE bench_pairs")
            processes = 1 + plan["Plan"]["Plans"][0].get("Workers Launched", 0)
            found[f"SQL predict over {rows:,} rows, µs a row"] = plan["Execution Time"] / rows * 1e3
            found[f"SQL predict over {rows:,} rows, processes"] = processes

    ours.warm_up()
    random, unseen = np.random.default_rng(1), [type(pairs[0][1])(10**9 + number) for number in range(20)]
    choices = [frame.item_id.unique()] * REPEATS + [unseen]
    writes, refreshes = zip(
        *(ours.write_and_refresh(recommender, frame, items, random) for items in choices), strict=True
    )
    found["load of 1,000 more"], found["refresh"] = np.median(writes), np.median(refreshes[:-1])
    return found | {"refresh of new items": refreshes[-1]}


def _pgbench(recommender: Recommender, frame: Any) -> None:
    draws = f"\\set u random(1, {frame.user_id.max()})\n\\set i random(1, {frame.item_id.max()})\n"

    def per_second(call: str) -> float:
        command = [programs.find() / "pgbench", "-n", "-M", "prepared", "-c", "2", "-T", "4", "-f", "-", database_url()]
        done = subprocess.run(
            command, input=f"{draws}SELECT * FROM bench_speed.{call}", text=True, capture_output=True, check=True
        )
        return float(re.search(r"tps = ([\d.]+)", done.stdout)[1])

    def while_building(call: str) -> float:
        with ThreadPoolExecutor(1) as pool:
            measured = pool.submit(per_second, call)
            while not measured.done():
                recommender.build()
            return measured.result()

    calls = ("predict(:u, :i)", "recommend(:u)")
    table(
        ("pgbench, 2 clients", "queries a second, idle", "during a build"),
        ((c, per_second(c), while_building(c)) for c in calls),
    )
