"""What our triggers add to a write."""

from itertools import count

import click
import psycopg

from benchmarks.harness import database_url, fresh, latency, seconds, table

ROWS = 20_000


@click.command()
def main() -> None:
    """Insert into a plain table, into `ratings`, and into a followed table. Commits do not wait for the disk."""
    with fresh("follow") as recommender, psycopg.connect(database_url(), autocommit=True) as connection:
        recommender.init()
        connection.execute("SET synchronous_commit = off")
        users = count(1)

        def measure(name: str, target: str) -> tuple[str, float, float]:
            insert = f"""INSERT INTO {target} (user_id, item_id, rating)
                         SELECT %s::int, n, 4 FROM generate_series(1, %s::int) n"""
            single, _ = latency(lambda *_: connection.execute(insert, (next(users), 1)), [(0, 0)] * 2000)
            return name, single, seconds(lambda: connection.execute(insert, (next(users), ROWS))) / ROWS * 1e3

        connection.execute("CREATE TABLE bench_orders (id serial PRIMARY KEY, user_id int, item_id int, rating int)")
        try:
            rows = [measure("a plain table", "bench_orders"), measure("`ratings`", "bench_follow.ratings")]
            recommender.follow("bench_orders", user="user_id", item="item_id", rating="rating")
            rows.append(measure("a followed table", "bench_orders"))
        finally:
            connection.execute("DROP TABLE bench_orders")
        table(("insert into", "one row, ms", f"{ROWS:,} rows at once, ms a row"), rows)
