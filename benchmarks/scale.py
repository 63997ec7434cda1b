"""Large and awkward data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import psycopg

from benchmarks import ours, peers
from benchmarks.harness import database_url, fresh, isolated, latency, seconds, table

HEADER = (
    "data",
    "ratings",
    "items",
    "pairs",
    "load, s",
    "load, GB",
    "build, s",
    "build, GB",
    "neighbours, s",
    "similaripy, s",
    "ratio",
    "predict, ms",
    "recommend, ms",
    "disk, GB",
)


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--peer/--no-peer", default=True, help="Time similaripy too.")
@click.option("--extremes", is_flag=True, help="Then add a user who rated 100,000 items, and an item rated by all.")
def main(paths: tuple[Path, ...], peer: bool, extremes: bool) -> None:
    """Load, build and serve each file. They are CSV, as for `speed`."""
    table(HEADER, (row for path in paths for row in _rows(path, peer, extremes)))


def _rows(path: Path, peer: bool, extremes: bool) -> Iterator[tuple[Any, ...]]:
    with fresh("scale") as recommender, psycopg.connect(database_url(), autocommit=True) as connection:

        def row(
            name: str, load: dict[str, Any], theirs: float | None, pairs: list[Any] | None = None
        ) -> tuple[Any, ...]:
            built, status = isolated(ours.build, recommender.schema, 1), recommender.status()
            counted, size = connection.execute(
                """SELECT sum(ratings ^ 2) / 2, (SELECT sum(pg_total_relation_size(oid))::float8 / 1e9 FROM pg_class
                                                 WHERE relnamespace = 'bench_scale'::regnamespace AND relkind = 'r')
                   FROM bench_scale.user_stats"""
            ).fetchone()
            sample = "SELECT {0}_id FROM bench_scale.{0}_stats ORDER BY random() LIMIT 1000"
            users, items = ([id_ for (id_,) in connection.execute(sample.format(role))] for role in ("user", "item"))
            pairs = pairs or list(zip(users, items, strict=False))
            return (
                name,
                f"{status.ratings:,}",
                f"{status.items:,}",
                f"{counted:.1e}",
                load["load"],
                load.get("memory"),
                built["build"],
                built["memory"],
                built["neighbors"],
                theirs,
                theirs and f"{theirs / built['neighbors']:.2f}",
                latency(recommender.predict, pairs)[0],
                latency(lambda user, _: recommender.recommend(user), pairs)[0],
                size,
            )

        loaded = isolated(ours.load, recommender.schema, path)
        yield row(path.stem, loaded, isolated(peers.similaripy, path, 1)["neighbors"] if peer else None)
        if extremes:
            query = """SELECT -1 AS user_id, item_id::bigint, 1 + item_id % 5 AS rating
                       FROM (SELECT item_id FROM bench_scale.item_stats ORDER BY 1 LIMIT 100000) crawled
                       UNION ALL SELECT user_id, -1, 1 + user_id % 5 FROM bench_scale.user_stats"""
            added = {"load": seconds(lambda: recommender.load(query=query))}
            yield row(f"{path.stem} with both extremes, asked about them", added, None, [(-1, -1)] * 20)
