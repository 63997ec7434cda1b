"""Small data sets and helpers that several test files use."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from itemcf_db.store.private_server import PrivateServer

S = [("u1", "A", 5), ("u1", "B", 4), ("u1", "C", 1), ("u2", "A", 1), ("u2", "B", 2), ("u2", "C", 5), ("u3", "A", 5)]
T = [*S, ("u1", "D", 4), ("u2", "D", 2)]
TEXTBOOK = {"preset": "classic", "centering": "item", "estimator": "offset"}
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
