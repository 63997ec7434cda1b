"""Small data sets and helpers that several test files use."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from itemcf_db.arrays import Ratings
from itemcf_db.server import programs
from itemcf_db.server.private import PrivateServer

S = [("u1", "A", 5), ("u1", "B", 4), ("u1", "C", 1), ("u2", "A", 1), ("u2", "B", 2), ("u2", "C", 5), ("u3", "A", 5)]
T = [*S, ("u1", "D", 4), ("u2", "D", 2)]
TEXTBOOK = {"preset": "classic", "centering": "item", "estimator": "offset"}
START = 1_700_000_000  # a time
ITEMCF = [sys.executable, "-m", "itemcf_db"]


def taste_ratings(users=60, items=40, each=12, seed=0):
    """Whole-star ratings in which users prefer the items of their own third."""
    draw = random.Random(seed)
    rows = []
    for user in range(1, users + 1):
        odds = {item: draw.random() * (3 if item % 3 == user % 3 else 1) for item in range(1, items + 1)}
        for item in sorted(odds, key=odds.get)[-each:]:
            rows.append((user, item, draw.choice((4, 5, 5) if item % 3 == user % 3 else (1, 2, 3))))
    return rows


def journeys(users=400, steps=12, items=60):
    """Events of users who each start somewhere in a ring of items, and take them in order."""
    draw = random.Random(0)
    starts = [(user, draw.randrange(items), START + draw.randrange(20_000)) for user in range(1, users + 1)]
    return [
        (user, 1 + (first + step) % items, 1, time + 300 * step)
        for user, first, time in starts
        for step in range(steps)
    ]


def seasons(users=600):
    """Events: items 1 to 20 sell through a long winter, and 101 to 110 in the spring that has just begun."""
    draw, rows = random.Random(0), []
    for user in range(1, users + 1):
        rows += [(user, item, 1, START + draw.randrange(8_000_000)) for item in draw.sample(range(1, 21), 6)]
        rows += [(user, item, 1, START + draw.randrange(8_000_000, 10**7)) for item in draw.sample(range(101, 111), 2)]
    return rows


def orders(users=300, each=6):
    """Order lines. Every order holds its user's staple, one of 101 to 110, and an odd item with the next one."""
    draw, rows = random.Random(0), []
    for user in range(1, users + 1):
        for order in range(each):
            odd, time = draw.randrange(1, 40, 2), START + order * 10**6 + draw.randrange(10**6)
            lines = ({"item_id": item, "time": time} for item in (101 + user % 10, odd, odd + 1))
            rows += [{"user_id": user, "order_id": f"{user}-{order}"} | line for line in lines]
    return rows


def ids(rows):
    return [row.item_id for row in rows]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


@contextmanager
def new_server(*configuration):
    with tempfile.TemporaryDirectory(prefix="itemcf test ") as home:
        server = PrivateServer(Path(home))
        try:
            server.connect().close()
            if configuration:
                server.stop()
                with (server.data / "postgresql.conf").open("a") as file:
                    file.write("\n".join(configuration))
                server.connect().close()
            yield server
        finally:
            server.stop()


def kill_server(server):
    """SIGKILL the postmaster and its backends, as a power cut would."""
    postmaster = int((server.data / "postmaster.pid").read_text().split()[0])
    os.kill(postmaster, signal.SIGSTOP)
    for pid in (*(child.pid for child in psutil.Process(postmaster).children()), postmaster):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@contextmanager
def started(*arguments, **options):
    process = subprocess.Popen(list(map(str, arguments)), **options)
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


def as_ratings(rows):
    """Rows of user, item, rating and perhaps time, whose ids are small whole numbers."""
    users, items, values, *times = (np.array(column) for column in zip(*rows, strict=True))
    return Ratings.from_triples(users, items, values.astype(float), items.max() + 1, *times)


def answers(rec):
    """One of every kind."""
    return {
        "predictions": (rec.predict(1, 2), rec.predict_many([(1, 2), (3, 4)])),
        "lists": (rec.recommend(1), rec.recommend_many([1, 2]), rec.recommend_for([1], max_per_cluster=1)),
        "explanations": (rec.explain_prediction(1, 2), rec.explain_recommendation(1, 2)),
        "others": (rec.similar_items(1), rec.status().ratings),
    }


def run_program(name, *arguments, **options):
    return subprocess.run([programs.find() / name, *arguments], check=True, capture_output=True, **options).stdout


def run_python(code, *arguments, **options):
    """Its standard output. It must succeed."""
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, timeout=200, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def working(rec, **options):
    """A worker, for the length of the block."""
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(rec.worker, stop, **{"poll": 0.05, "batch": 0} | options)
        try:
            yield
        finally:
            stop.set()
    worker.result()
