"""Timing, isolation and printing."""

import multiprocessing
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from itemcf_db import Recommender
from itemcf_db.server.private import PrivateServer

THREADS = 2
CALLS = 2000


def database_url() -> str:
    if url := os.environ.get("ITEMCF_DATABASE_URL"):
        return url.replace("+psycopg", "", 1)
    PrivateServer().connect().close()
    return PrivateServer().url


@contextmanager
def fresh(name: str) -> Iterator[Recommender]:
    with Recommender(schema=f"bench_{name}") as recommender:
        recommender.drop()
        try:
            yield recommender
        finally:
            recommender.drop()


def seconds(action: Callable[[], Any], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return median(times)


def process_seconds(*command: Any, repeats: int = 9) -> float:
    return seconds(lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True), repeats)


def latency(call: Callable[[Any, Any], Any], pairs: Sequence[tuple[Any, Any]]) -> tuple[float, float]:
    """Median and p99 in milliseconds, after the first tenth has warmed things up."""
    times = [seconds(lambda pair=pair: call(*pair)) * 1e3 for pair in pairs]
    return tuple(np.percentile(times[len(times) // 10 :], [50, 99]))


def isolated(function: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    """Run in a new process on THREADS threads, so that its peak memory is its own."""
    for name in ("OMP_NUM_THREADS", "LK_NUM_THREADS", "LK_NUM_BACKEND_THREADS"):
        os.environ[name] = str(THREADS)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_gigabytes() -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e6


def read_frame(path: Path) -> Any:
    """A CSV with a header, whose first three columns are integer users, integer items and ratings."""
    import pandas as pd

    return pd.read_csv(path, usecols=[0, 1, 2], header=0, names=["user_id", "item_id", "rating"])


def sample_pairs(frame: Any) -> list[tuple[int, int]]:
    """Users and items drawn evenly, not by activity."""
    random = np.random.default_rng(0)
    users, items = (random.choice(frame[name].unique(), CALLS).tolist() for name in ("user_id", "item_id"))
    return list(zip(users, items, strict=True))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Rows are printed as they are made."""

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 1000 else f"{value:#.3g}".rstrip(".")
        return "" if value is None else str(value)

    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)


def versus(what: str, ours: float, peer: str, theirs: float) -> tuple[Any, ...]:
    return what, ours, peer, theirs, f"{theirs / ours:.2f}"


VERSUS = ("what", "ours", "against", "theirs", "ratio")
