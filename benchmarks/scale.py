"""Large data."""

import tempfile
from pathlib import Path
from typing import Any

import click
import psycopg

from benchmarks import ours, realistic
from benchmarks.harness import database_url, fresh, isolated, latency, table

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
    "predict, ms",
    "recommend, ms",
    "disk, GB",
)


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(paths: tuple[Path, ...]) -> None:
    """Load, build and serve each file. They are CSV, as for `speed`."""
    table(HEADER, map(_row, paths))


def _row(path: Path) -> tuple[Any, ...]:
    with fresh("scale") as recommender, psycopg.connect(database_url(), autocommit=True) as connection:
        with tempfile.TemporaryDirectory() as folder:
            timed = realistic.write(realistic.AS_RATINGS, path, Path(folder) / "timed.csv")
            loaded = isolated(ours.load, recommender.schema, timed)
        recommender.load_items(realistic.catalogue(recommender.status().items))
        built, status = isolated(ours.build, recommender.schema, 1), recommender.status()
        counted, size = connection.execute(
            """SELECT sum(ratings ^ 2) / 2, (SELECT sum(pg_total_relation_size(oid))::float8 / 1e9 FROM pg_class
                                             WHERE relnamespace = 'bench_scale'::regnamespace AND relkind = 'r')
               FROM bench_scale.user_stats"""
        ).fetchone()
        sample = "SELECT {0}_id FROM bench_scale.{0}_stats ORDER BY random() LIMIT 1000"
        users, items = ([id_ for (id_,) in connection.execute(sample.format(role))] for role in ("user", "item"))
        pairs = list(zip(users, items, strict=False))
        return (
            *(path.stem, f"{status.ratings:,}", f"{status.items:,}", f"{counted:.1e}"),
            *(loaded["load"], loaded["memory"], built["build"], built["memory"], built["neighbors"]),
            latency(recommender.predict, pairs)[0],
            latency(lambda user, _: recommender.recommend(user), pairs)[0],
            size,
        )
