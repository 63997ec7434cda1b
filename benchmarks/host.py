"""What our trigger does to the application's writers, on a server of its own."""

import re
import subprocess
from itertools import count

import click
import psycopg

from benchmarks.harness import latency, table
from itemcf_db import Recommender
from itemcf_db.server import programs
from tests.support import new_server, taste_ratings

WRITERS = 16
INSERT = "INSERT INTO {} (user_id, item_id, rating) VALUES ({}, 1, 4) ON CONFLICT DO NOTHING"


@click.command()
def main() -> None:
    """Concurrent writers whose commits take 5 ms; and one writer, while an old snapshot keeps the log's dead rows."""
    with new_server("commit_delay = 5000", "commit_siblings = 0") as server, Recommender(server.url) as recommender:
        recommender.load(taste_ratings())
        recommender.build()
        with psycopg.connect(server.url, autocommit=True) as connection:
            connection.execute("CREATE TABLE plain (LIKE itemcf.ratings INCLUDING ALL)")
            rates = [(name, _commits_a_second(server.url, name)) for name in ("plain", "itemcf.ratings")]
            table((f"{WRITERS} writers into", "commits a second"), rates)
            connection.execute("SET synchronous_commit = off")
            table(("one INSERT", "ms"), _under_a_snapshot(recommender, connection, server.url))


def _commits_a_second(url: str, target: str) -> float:
    command = [programs.find() / "pgbench", "-n", "-c", str(WRITERS), "-j", "2", "-T", "5", "-f", "-", url]
    script = f"\\set u random(1000, 1000000000)\n{INSERT.format(target, ':u')}"
    done = subprocess.run(command, input=script, text=True, capture_output=True, check=True)
    return float(re.search(r"tps = ([\d.]+)", done.stdout)[1])


def _under_a_snapshot(recommender: Recommender, connection: psycopg.Connection, url: str) -> list[tuple[str, float]]:
    users = count(2 * 10**9)

    def one_insert() -> float:
        insert = INSERT.format("itemcf.ratings", "%s")
        return latency(lambda *_: connection.execute(insert, [next(users)]), [(0, 0)] * 2000)[0]

    before = one_insert()
    with psycopg.connect(url, autocommit=True) as dump:
        dump.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        for item in range(100, 108):
            connection.execute("INSERT INTO itemcf.ratings SELECT n, %s, 3 FROM generate_series(1, 20000) n", [item])
            recommender.refresh()
        return [("with no old snapshot", before), ("after 160,000 changes under one", one_insert())]
