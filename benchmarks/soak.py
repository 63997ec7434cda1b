"""Writers, readers, the worker and builders at once, with random SIGKILLs, on a server of its own."""

import random
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import click
import psycopg

from benchmarks.harness import table
from itemcf_db import ItemCFError, Recommender
from itemcf_db.errors import ConnectionLost
from tests.support import ITEMCF, kill_server, new_server, taste_ratings

WRITERS = READERS = 2
USERS, ITEMS = 4000, 1500


class Soak:
    def __init__(self, url: str) -> None:
        self.url, self.stop, self.counts = url, threading.Event(), Counter()
        self.epoch = 0  # odd while the server is down
        self.possible: dict[tuple[int, int], set[float | None]] = {}
        """What each written pair may hold. A write that was cut off may or may not have committed."""

    def write(self, number: int) -> None:
        draw, recommender = random.Random(number), Recommender(self.url)
        while not self.stop.wait(0.01):
            pair = USERS + 1 + WRITERS * draw.randrange(150) + number, draw.randrange(1, ITEMS + 50)
            rating = draw.choice([None, 1, 2, 3, 4, 5])
            self.possible.setdefault(pair, {None}).add(rating)
            with suppress(ConnectionLost):
                recommender.rate(*pair, rating) if rating else recommender.unrate(*pair)
                self.possible[pair] = {rating}
                self.counts["writes"] += 1

    def read(self, number: int) -> None:
        draw, recommender = random.Random(number), Recommender(self.url)
        while not self.stop.wait(0.002):
            epoch, user = self.epoch, draw.randrange(USERS + 300)
            try:
                sound = (
                    1 <= recommender.predict(user, draw.randrange(ITEMS)).rating <= 5
                    and len(recommender.recommend(user)) == 10
                )
                self.counts["reads" if sound else "FAULT: wrong answers"] += 1
            except ItemCFError:
                self.counts["FAULT: errors while the server was up"] += epoch == self.epoch and epoch % 2 == 0


@click.command()
@click.option("--minutes", default=3.0)
def main(minutes: float) -> None:
    """Exits with 1 if anything was lost, or a reader failed while the server was up."""
    with new_server() as server, Recommender(server.url) as recommender, ThreadPoolExecutor(8) as pool:
        recommender.load(taste_ratings(USERS, ITEMS, 15))
        recommender.build()
        soak, draw = Soak(server.url), random.Random(0)
        soak.counts.update(dict.fromkeys(("FAULT: wrong answers", "FAULT: errors while the server was up"), 0))
        tasks = [
            *(pool.submit(soak.write, n) for n in range(WRITERS)),
            *(pool.submit(soak.read, n) for n in range(READERS)),
        ]

        def launch(*arguments: str) -> subprocess.Popen[bytes]:
            return subprocess.Popen(
                [*ITEMCF, *arguments, "--url", server.url], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )

        worker, end = launch("worker", "--batch", "0.2"), time.monotonic() + minutes * 60
        try:
            while time.monotonic() < end:
                time.sleep(draw.uniform(3, 6))
                victim = draw.choice(["worker", "builder", "server"])
                soak.counts[f"kills of the {victim}"] += 1
                if victim == "server":
                    soak.epoch += 1
                    kill_server(server)
                    server.connect().close()
                    soak.epoch += 1
                    continue
                process = worker if victim == "worker" else launch("build")
                time.sleep(draw.uniform(1.5, 5) * (victim == "builder"))
                soak.counts["FAULT: workers that died"] += victim == "worker" and process.poll() is not None
                process.kill()
                process.wait()
                worker = launch("worker", "--batch", "0.2") if victim == "worker" else worker
        finally:
            soak.stop.set()
            worker.kill()
            worker.wait()
        for task in tasks:
            task.result()
        final = recommender.refresh()
        with psycopg.connect(server.url) as connection:
            stored = {
                (u, i): r for u, i, r in connection.execute("SELECT user_id, item_id, rating FROM itemcf.ratings")
            }
            (soak.counts["builds and refreshes"],) = connection.execute("SELECT count(*) FROM itemcf.builds").fetchone()
        soak.counts["FAULT: writes lost"] = sum(stored.get(pair) not in may for pair, may in soak.possible.items())
        soak.counts["FAULT: ratings that the model missed"] = abs(len(stored) - final.ratings)
    table(("what", "count"), ((name, f"{count:,}") for name, count in sorted(soak.counts.items())))
    raise SystemExit(any(count for name, count in soak.counts.items() if name.startswith("FAULT")))
