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
    """Every interface against the peers. PATH is a CSV of integer user, integer item, rating and time."""
    with tempfile.TemporaryDirectory() as folder:
        forms = realistic.AS_RATINGS, realistic.WITH_TEXT_IDS, realistic.AS_EVENTS
        _compare(*(realistic.write(form, path, Path(folder) / f"{number}.csv") for number, form in enumerate(forms)))


def _compare(path: Path, text_path: Path, events_path: Path) -> None:
    frame = read_frame(path)
    pairs, items = sample_pairs(frame), realistic.catalogue(frame.item_id.max())

    def build_and_list(recommender: Recommender, *, use_time: bool) -> dict[str, float]:
        built = isolated(ours.build, recommender.schema, REPEATS, use_time)
        return built | {"recommend": latency(lambda user, _: recommender.recommend(user), pairs)[0]}

    with fresh("speed") as recommender:
        recommender.load(path)
        others = {
            "no time, no titles": build_and_list(recommender, use_time=False),
            "no titles": build_and_list(recommender, use_time=True),
        }
    with fresh("speed") as recommender:
        recommender.load(events_path)
        recommender.load_items(items)
        others["as events"] = build_and_list(recommender, use_time=True)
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
    lenskit, implicit = isolated(peers.lenskit, path, pairs), isolated(peers.implicit, path, pairs)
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
            versus("whole build, s", us["build"], "LensKit data set and fit", lenskit["build"]),
            *(
                versus(f"the same, {name}", run["build"], "LensKit data set and fit", lenskit["build"])
                for name, run in others.items()
            ),
            versus("build's peak memory, GB", us["memory"], "LensKit", lenskit["memory"]),
            versus("refresh after 1,000 ratings, s", us["refresh"], "LensKit data set and fit", lenskit["build"]),
            versus("refresh after 1,000 ratings, s", us["refresh"], "our build", us["build"]),
            versus("the same, all on 20 new items, s", us["refresh of new items"], "our build", us["build"]),
            *(
                versus(f"`{call}` {statistic}, ms", us[f"{call} {statistic}"], peer, times[at])
                for call, statistic, at in (
                    ("predict", "median", 0),
                    ("recommend", "median", 0),
                    ("recommend", "p99", 1),
                )
                for peer, times in (
                    (f"`lenskit.{call}`", lenskit[call]),
                    ("LensKit's bare scorer", lenskit[f"bare {call}"]),
                )
            ),
            *(
                versus(
                    f"`recommend` median, {name}, ms", run["recommend"], "`lenskit.recommend`", lenskit["recommend"][0]
                )
                for name, run in others.items()
            ),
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
    random, writes, refreshes = np.random.default_rng(1), [], []
    users, items = frame.user_id.unique(), frame.item_id.unique()
    unseen = np.array([type(pairs[0][1])(10**9 + number) for number in range(20)])
    for choices in [items] * REPEATS + [unseen]:
        ratings = frame.rating.sample(1000, random_state=random)
        rows = list(
            zip(random.choice(users, 1000).tolist(), random.choice(choices, 1000).tolist(), ratings, strict=True)
        )
        writes.append(seconds(lambda rows=rows: recommender.load(rows)))
        refreshes.append(seconds(recommender.refresh))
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
