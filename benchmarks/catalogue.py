"""What titles and tags add to lists, and what they cost."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import psycopg

from benchmarks import future, ours, public, realistic
from benchmarks.harness import database_url, fresh, isolated, seconds, table

ITEM_FILES = {
    "amazon-beauty": "items.csv",
    "online-retail": "orders.csv.gz",
    "movietweetings": "movies.dat",
    "ml-100k": "u.item",
    "ml-latest-small": "movies.csv",
    "lastfm": "artists.dat",
}
MANY_ITEMS = 200_000
ASKING_EACH = """SELECT count(*) FROM bench_audience.user_stats,
                 bench_audience.recommend(user_id, 1, ARRAY[%s]::bench_audience.item_key[])"""


@click.command()
@public.DATA
@click.option("--ratings", type=click.Path(exists=True, path_type=Path), help="Time a build on this file instead.")
def main(data: Path, ratings: Path | None) -> None:
    """nDCG@10 without and with the items of the data sets in DATA, and the speed of `audience`."""
    if ratings:
        table(("items", "build, s", "peak memory, GB"), _cost_rows(ratings))
        return
    table(("protocol", "data", "no items", "with items", "`content_weight`"), _accuracy_rows(data))
    table(
        ("data", "`recommend` for each user, s", "`audience`, n = 10, s", "ratio", "n = 100, s", "ratio"),
        _audience_rows(data),
    )


def split_new_items(data: Path) -> tuple[Any, list[int], dict[Any, set[Any]]]:
    """Training events, the items whose id ends in 3, and the events that those have lost."""
    events = public.events(data, "amazon-beauty")
    is_new = events.item_id % 10 == 3
    train, lost = events[~is_new], events[is_new]
    return train, lost.item_id.unique().tolist(), future.items_by_user(lost[lost.user_id.isin(train.user_id)])


def _accuracy_rows(data: Path) -> Iterator[tuple[Any, ...]]:
    train, new, wanted = split_new_items(data)
    yield "new items", *_without_and_with(data, "amazon-beauty", (train, train[:0], wanted), include=new)
    yield "next", *_without_and_with(data, "amazon-beauty", future.split_by_user(public.events(data, "amazon-beauty")))
    for name in ("online-retail", "movietweetings", "ml-100k"):
        yield "future", *_without_and_with(data, name, future.split_by_time(public.events(data, name)))
    for name in ("ml-100k", "ml-latest-small", "movietweetings", "lastfm"):
        train, test = public.splits(data, name)[0]
        liked = test if name == "lastfm" else test[test.rating >= (8 if name == "movietweetings" else 4)]
        train = train.drop(columns="time", errors="ignore").rename(
            columns={"rating": "plays"} if name == "lastfm" else {}
        )
        yield "random", *_without_and_with(data, name, (train, train[:0], future.items_by_user(liked)))


def _without_and_with(data: Path, name: str, split: tuple[Any, Any, Any], **filters: Any) -> tuple[Any, ...]:
    train, late, wanted = split
    scores = []
    for has_items in (False, True):
        with public.loaded(train) as recommender:
            if has_items:
                recommender.load_items(_items(data, name))
            blend = recommender.build().blend
            if len(late):
                recommender.load(late)
            scores.append(f"{future.score(recommender, wanted, **filters):.4f}")
    return name, *scores, f"{blend['content_weight']:g}"


def _items(data: Path, name: str) -> Any:
    import pandas as pd

    path = data / name / ITEM_FILES[name]
    if name != "movietweetings":
        return path
    # Its ratings are read with the leading zeros taken off the ids.
    return pd.read_csv(path, sep="::", engine="python", names=["item_id", "title", "tags"])


def _audience_rows(data: Path) -> Iterator[tuple[Any, ...]]:
    sources = {"ml-100k": "ml-100k", "ml-1m": "ml-1m", "online-retail": "online-retail/orders.csv.gz"}
    for name, source in sources.items():
        with fresh("audience") as recommender, psycopg.connect(database_url(), autocommit=True) as connection:
            recommender.load(data / source)
            recommender.load_items(data / source)
            recommender.build()
            by_popularity = connection.execute("SELECT item_id FROM bench_audience.item_stats ORDER BY ratings DESC")
            items = [item for (item,) in by_popularity][:1000:100]
            slow = seconds(lambda items=items: connection.execute(ASKING_EACH, items[:1]))
            row = [name, slow]
            for n in (10, 100):
                slowest = max(seconds(lambda item=item, n=n: recommender.audience(item, n), 3) for item in items)
                row += [slowest, f"{slow / slowest:.0f}"]
            yield tuple(row)


def _cost_rows(ratings: Path) -> Iterator[tuple[Any, ...]]:
    with fresh("catalogue") as recommender:
        recommender.load(ratings)
        for label in ("none", f"{MANY_ITEMS:,}, with five words and three tags each"):
            run = isolated(ours.build, recommender.schema, 3)
            yield label, run["build"], run["memory"]
            recommender.load_items(realistic.catalogue(MANY_ITEMS))
