"""The paths that a plain list does not take, and every function through every interface."""

import asyncio
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import click
import numpy as np
import psycopg
import sqlalchemy
from sqlalchemy.orm import Session
from sqlalchemy.util import await_only, greenlet_spawn

from benchmarks import ours, peers, realistic
from benchmarks.harness import VERSUS, database_url, fresh, isolated, process_seconds, seconds, table, versus
from itemcf_db import AsyncRecommender, Recommender
from itemcf_db.cli.made_up import made_up_films

TAIL_RATINGS, TAIL_ITEMS = 900_000, 296_000
BULK_USERS = 10_000
MOST_CALLS, SECONDS_EACH = 300, 3
RARE_TAG = "UPDATE {}.items SET tags = tags || 'rare'::text WHERE item_id % 10000 = 17"
HEAVY_USER = """SELECT -1 AS user_id, n AS item_id, 1 + n % 5 AS rating, 1e9 + 3000 * n AS time
                FROM generate_series(1, 100000) n"""
MORE_RATINGS = """SELECT user_id + {step} AS user_id, item_id, rating, now() AS time FROM {schema}.ratings
                  ORDER BY hashint8(user_id + item_id + {step}) LIMIT 1000"""
FILTERS: dict[str, dict[str, Any]] = {
    "a mistyped tag": {"tags": ["mistyped"]},
    "a tag of 30 items": {"tags": ["rare"]},
    "a tag of 1 item in 100": {"tags": ["tag30"]},
    "a tag of most items": {"tags": ["tag1"]},
    "`include` of five items": {"include": [5, 700, 9000, 10_000, 200_000]},
    "`max_per_cluster => 1, n => 100`": {"max_per_cluster": 1, "n": 100},
    "a tag of 1 item in 100, with `max_per_cluster => 1`": {"tags": ["tag30"], "max_per_cluster": 1},
    "`rank_by => 'rating'`": {"rank_by": "rating"},
}
BOOSTS = {
    "1 item in 1,000 boosted": "1 + 9 * (item_id % 1000 = 17)::int",
    "every item boosted": "0.5 + item_id % 97 / 64.0",
}
# A method's arguments, its SQL and its command, for an id that is both a user's and an item's.
FUNCTIONS: dict[str, tuple[Callable[[int], tuple[Any, ...]], str, str]] = {
    "predict": (lambda id_: (id_, id_), "predict_detail({0}, {0})", "predict {0} {0}"),
    "recommend": (lambda id_: (id_,), "recommend({0})", "recommend {0}"),
    "recommend_for": (lambda id_: ([id_],), "recommend_for(ARRAY[{0}])", "recommend --basket {0}"),
    "bought_together": (lambda id_: ([id_],), "bought_together(ARRAY[{0}])", "bought-together {0}"),
    "similar_items": (lambda id_: (id_,), "similar_items({0})", "similar {0}"),
    "trending": (lambda _: (), "trending()", "trending"),
    "audience": (lambda id_: (id_,), "audience({0})", "audience {0}"),
    "find_items": (lambda id_: (str(id_),), "find_items({0}::text)", "find-items {0}"),
    "clusters": (lambda _: (), "clusters", "clusters"),
}


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
def main(path: Path) -> None:
    """Filters, bulk lists, WAL and interfaces. PATH is a CSV as for `speed`."""
    with tempfile.TemporaryDirectory() as folder, psycopg.connect(database_url(), autocommit=True) as connection:
        with fresh("paths") as small:
            for load, rows in zip((small.load, small.load_items), made_up_films(), strict=True):
                load(rows)
            small.build()
            _interfaces(small, "the demo's 97 items", ids=96)
        with fresh("paths") as tail:
            tail.load(realistic.write_long_tail(Path(folder), TAIL_RATINGS, TAIL_ITEMS))
            tail.load_items(realistic.catalogue(TAIL_ITEMS))
            connection.execute(RARE_TAG.format(tail.schema))
            table(("of the long tail", "seconds", "WAL, MB"), _builds(tail, connection))
            _interfaces(tail, "the long tail", ids=50_000)
            table(("on the long tail", "ms", "times a plain list"), _filters(tail, connection))
        with fresh("paths") as dense:
            timed = realistic.write(realistic.AS_RATINGS, path, Path(folder) / "timed.csv")
            dense.load(timed)
            dense.load_items(realistic.catalogue(dense.status().items))
            dense.build()
            table(VERSUS, _in_bulk(dense, timed))


def _median_ms(call: Callable[[int], Any], ids: int) -> float:
    call(1)
    times = []
    for id_ in np.random.default_rng(0).integers(1, ids, MOST_CALLS).tolist():
        times.append(seconds(lambda id_=id_: call(id_)))
        if sum(times) > SECONDS_EACH:
            break
    return 1e3 * median(times)


async def _awaited_ms(call: Callable[[int], Awaitable[Any]], ids: int) -> float:
    """As `_median_ms`, inside a loop that is running already."""
    return await greenlet_spawn(_median_ms, lambda id_: await_only(call(id_)), ids)


def _builds(recommender: Recommender, connection: psycopg.Connection[Any]) -> Iterator[tuple[Any, ...]]:
    def measured(label: str, run: Callable[[], Any]) -> tuple[Any, ...]:
        position = "SELECT (pg_current_wal_insert_lsn() - '0/0')::float8 / 1e6"
        connection.execute("CHECKPOINT")  # so that each page's first change is logged whole, which is the worst case
        (before,) = connection.execute(position).fetchone()
        took = seconds(run)
        return label, took, connection.execute(position).fetchone()[0] - before

    ours.warm_up()
    yield measured("the first build", recommender.build)
    yield measured("a build with no change", recommender.build)
    for step, run in enumerate((recommender.build, recommender.refresh), 1):
        recommender.load(query=MORE_RATINGS.format(schema=recommender.schema, step=step))
        yield measured(f"a {run.__name__} after 1,000 more ratings", run)


def _filters(recommender: Recommender, connection: psycopg.Connection[Any]) -> Iterator[tuple[Any, ...]]:
    plain = _median_ms(recommender.recommend, 50_000)
    yield "a plain list", plain, None
    for label, filters in FILTERS.items():
        took = _median_ms(lambda user, filters=filters: recommender.recommend(user, **filters), 50_000)
        yield label, took, took / plain
    for label, word in (("a rare word", "word{}"), ("a word of most titles", "word1")):
        took = _median_ms(lambda id_, word=word: recommender.find_items(word.format(id_)), 50_000)
        yield f"`find_items`, {label}", took, took / plain
    for label, boost in BOOSTS.items():
        _set_boosts(recommender, connection, boost)
        took = _median_ms(recommender.recommend, 50_000)
        yield label, took, took / plain
    _set_boosts(recommender, connection, "1")
    recommender.load(query=HEAVY_USER)
    for label in ("a user with 100,000 ratings, just loaded", "the same after a refresh"):
        took = _median_ms(lambda _: recommender.recommend(-1), 2)
        yield label, took, took / plain
        recommender.refresh()


def _set_boosts(recommender: Recommender, connection: psycopg.Connection[Any], boost: str) -> None:
    connection.execute(f"UPDATE {recommender.schema}.items SET boost = {boost} WHERE boost <> {boost}")
    connection.execute(f"VACUUM ANALYZE {recommender.schema}.items")


def _in_bulk(recommender: Recommender, path: Path) -> Iterator[tuple[Any, ...]]:
    users = list(range(1, BULK_USERS + 1))
    by_rating = _median_ms(lambda user: recommender.recommend(user, rank_by="rating"), BULK_USERS)
    yield versus("`rank_by => 'rating'`, ms", by_rating, "a plain list", _median_ms(recommender.recommend, BULK_USERS))
    took = seconds(lambda: recommender.recommend_many(users))
    yield versus(
        f"{BULK_USERS:,} lists, s", took, "implicit's batch", isolated(peers.implicit_batch, path, users)["lists"]
    )


def _interfaces(recommender: Recommender, label: str, *, ids: int) -> None:
    engine = sqlalchemy.create_engine(sqlalchemy.make_url(database_url()).set(drivername="postgresql+psycopg"))
    waiting = AsyncRecommender(database_url(), recommender.schema)

    def row(name: str, arguments: Callable[[int], tuple[Any, ...]], sql: str, command: str) -> tuple[Any, ...]:
        query = f"SELECT * FROM {recommender.schema}.{sql.format('%(id)s::bigint')}"
        words = *command.format(17).split(), "--schema", recommender.schema
        return (
            f"`{name}`",
            _median_ms(lambda id_: connection.execute(query, {"id": id_}).fetchall(), ids),
            _median_ms(lambda id_: getattr(recommender, name)(*arguments(id_)), ids),
            _median_ms(lambda id_: getattr(recommender.using(session), name)(*arguments(id_)), ids),
            runner.run(_awaited_ms(lambda id_: getattr(waiting, name)(*arguments(id_)), ids)),
            1e3 * process_seconds(sys.executable, "-m", "itemcf_db", *words, repeats=3),
        )

    with (
        asyncio.Runner() as runner,
        Session(engine) as session,
        psycopg.connect(database_url(), autocommit=True) as connection,
    ):
        rows = (row(name, *ways) for name, ways in FUNCTIONS.items())
        table((f"ms, on {label}", "SQL", "Python", "`using`", "asyncio", "command"), rows)
        runner.run(waiting.close())
    engine.dispose()
