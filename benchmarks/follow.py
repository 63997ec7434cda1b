"""What our triggers add to a write."""

from collections.abc import Iterator
from itertools import count
from statistics import median
from typing import Any

import click
import psycopg

from benchmarks.harness import database_url, fresh, latency, seconds, table
from itemcf_db import Recommender

ROWS, BULK_ROWS = 5000, 1_000_000
BULK_TABLE = f"""
CREATE TABLE bench_orders (id serial PRIMARY KEY, user_id int, item_id int, rating int, note text);
INSERT INTO bench_orders (user_id, item_id, rating) SELECT n / 50, n % 9973, 4 FROM generate_series(1, {BULK_ROWS}) n"""
BULK_CHANGES = {
    "UPDATE of another column": "UPDATE bench_orders SET note = 'x'",
    "DELETE": "DELETE FROM bench_orders",
    "TRUNCATE": "TRUNCATE bench_orders",
}


@click.command()
def main() -> None:
    """Insert into a plain table, into `ratings`, and into a followed table. Commits do not wait for the disk."""
    with fresh("follow") as recommender, psycopg.connect(database_url(), autocommit=True) as connection:
        recommender.init()
        connection.execute("SET synchronous_commit = off")
        users = count(1)

        def measure(name: str, target: str, value: str = "rating") -> tuple[str, float, float]:
            insert = f"""INSERT INTO {target} (user_id, item_id, {value})
                         SELECT %s::int, n, 4 FROM generate_series(1, %s::int) n"""
            single, _ = latency(lambda *_: connection.execute(insert, (next(users), 1)), [(0, 0)] * 2000)
            return name, single, seconds(lambda: connection.execute(insert, (next(users), ROWS))) / ROWS * 1e3

        connection.execute("CREATE TABLE bench_orders (id serial PRIMARY KEY, user_id int, item_id int, rating int)")
        try:
            rows = [measure("a plain table", "bench_orders"), measure("`ratings`", "bench_follow.ratings")]
            recommender.follow("bench_orders", user="user_id", item="item_id", rating="rating")
            rows.append(measure("a followed table", "bench_orders"))
            connection.execute("CREATE INDEX ON bench_orders (user_id)")
            recommender.sync()
            rows.append(measure("the same, with an index on its user", "bench_orders"))
            recommender.drop()
            recommender.follow("bench_orders", user="user_id", item="item_id")
            rows.append(measure("the same, followed as events", "bench_orders"))
            rows.append(measure("`events`", "bench_follow.events", value="amount"))
        finally:
            connection.execute("DROP TABLE bench_orders")
        table(("insert into", "one row, ms", f"{ROWS:,} rows at once, ms a row"), rows)
        table((f"of {BULK_ROWS:,} rows", "plain, s", "followed, s", "ratio"), _bulk_changes(recommender, connection))


def _bulk_changes(recommender: Recommender, connection: psycopg.Connection) -> Iterator[tuple[Any, ...]]:
    def timed(statement: str) -> float:
        """Rolled back, so that each try finds the same rows."""
        times = []
        for _ in range(3):
            connection.execute("VACUUM bench_orders")
            with connection.transaction(force_rollback=True):
                times.append(seconds(lambda: connection.execute(statement)))
        return median(times)

    recommender.drop()
    connection.execute(BULK_TABLE)
    try:
        plain = {name: timed(statement) for name, statement in BULK_CHANGES.items()}
        copy = seconds(lambda: recommender.follow("bench_orders", user="user_id", item="item_id", rating="rating"))
        comparison = seconds(recommender.sync, 3)
        for name, statement in BULK_CHANGES.items():
            followed = timed(statement)
            yield name, plain[name], followed, f"{followed / plain[name]:.2f}"
        yield "the first copy", None, copy, None
        yield "`sync`, with nothing to mend", None, comparison, None
    finally:
        connection.execute("DROP TABLE bench_orders")
