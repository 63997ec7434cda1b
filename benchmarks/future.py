"""Lists judged on what users did afterwards, through SQL."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks import peers, public
from benchmarks.harness import isolated, table
from itemcf_db import Recommender

TIMED = ("movietweetings", "online-retail", "ml-100k", "ml-latest-small", "amazon-beauty")
WINDOWS = (1, 3, 7, 14, 30, 90)  # days
DISCOUNTS = 1 / np.log2(np.arange(10) + 2)


@click.command()
@public.DATA
@click.option("--validation", is_flag=True, help="Leave the test rows out, and split the rest in the same way.")
def main(data: Path, validation: bool) -> None:
    """nDCG@10 on the protocols `future` and `next`, for each data set with times in the folder DATA."""
    header = (
        "protocol",
        "data",
        "users",
        "default",
        "`use_time=False`",
        "best recent window",
        "best library",
        "next, lift, trend",
    )
    table(header, _rows(data, validation))


def _rows(data: Path, validation: bool) -> Iterator[tuple[Any, ...]]:
    for protocol, split in (("future", split_by_time), ("next", split_by_user)):
        for name in TIMED:
            if (protocol, name) == ("future", "amazon-beauty"):  # only the order of its times is real
                continue
            train, late, wanted = split(public.events(data, name), validation)
            scores, blends = [], []
            for use_time in (True, False):
                with public.loaded(train) as recommender:
                    blends.append(recommender.build(use_time=use_time).blend)
                    if len(late):
                        recommender.load(late)
                    scores.append(f"{score(recommender, wanted):.4f}")
            window = _best_window(train, wanted) if protocol == "future" else None
            library = _best_library(train, wanted) if protocol == "future" else None
            chosen = ", ".join(f"{blends[0][part]:g}" for part in ("next_weight", "lift_weight", "trend_weight"))
            yield protocol, name, f"{len(wanted):,}", *scores, window, library, chosen


def split_by_time(events: Any, validation: bool = False) -> tuple[Any, Any, dict[Any, set[Any]]]:
    """Training events, those added after the build, and each user's relevant items."""
    if validation:
        events = events[events.time <= events.time.quantile(0.9)]
    is_past = events.time <= events.time.quantile(0.9)
    train, had = events[is_past], items_by_user(events[is_past])
    later = {user: items - had[user] for user, items in items_by_user(events[~is_past]).items() if user in had}
    return train, events[:0], {user: items for user, items in later.items() if items}


def score(recommender: Recommender, wanted: dict[Any, set[Any]], **filters: Any) -> float:
    lists = recommender.recommend_many(wanted, **filters)
    return ndcg({user: [row.item_id for row in rows] for user, rows in lists.items()}, wanted)


def split_by_user(events: Any, validation: bool = False) -> tuple[Any, Any, dict[Any, set[Any]]]:
    events = events.sort_values("time", kind="stable").drop_duplicates(["user_id", "item_id"])
    if validation:
        events = events[events.groupby("user_id").cumcount(ascending=False) > 0]
    by_user = events.groupby("user_id")
    from_end = by_user.cumcount(ascending=False).where(by_user.time.transform("size") >= 3, 2)
    return events[from_end >= 2], events[from_end == 1], items_by_user(events[from_end == 0])


def _best_window(train: Any, wanted: dict[Any, set[Any]]) -> str:
    """The window is chosen on the test rows, which favours the baseline. Ties go by id."""
    had = items_by_user(train)

    def of_window(days: int) -> float:
        recent = train[train.time > train.time.max() - days * 86_400].drop_duplicates(["user_id", "item_id"])
        ranking = recent.groupby("item_id").size().sort_values(ascending=False, kind="stable").index.tolist()
        lists = {user: [i for i in ranking[: 10 + len(had[user])] if i not in had[user]][:10] for user in wanted}
        return ndcg(lists, wanted)

    best, days = max((of_window(days), days) for days in WINDOWS)
    return f"{best:.4f} ({days} d)"


def _best_library(train: Any, wanted: dict[Any, set[Any]]) -> str:
    """The model too is chosen on the test rows."""
    found = isolated(peers.lists_of_each, train, list(wanted))
    best, name = max((ndcg(lists, wanted), name) for name, lists in found.items())
    return f"{best:.4f} ({name})"


def items_by_user(events: Any) -> dict[Any, set[Any]]:
    return events.groupby("user_id").item_id.agg(set).to_dict()


def ndcg(lists: dict[Any, list[Any]], wanted: dict[Any, set[Any]]) -> float:
    def of_user(user: Any) -> float:
        gain = sum(DISCOUNTS[rank] for rank, item in enumerate(lists[user]) if item in wanted[user])
        return gain / DISCOUNTS[: len(wanted[user])].sum()

    return float(np.mean([of_user(user) for user in wanted]))
