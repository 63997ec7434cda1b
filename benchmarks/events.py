"""Lists from logs of events: buying again, and kinds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import psycopg

from benchmarks import future, public
from benchmarks.harness import database_url, table
from itemcf_db import Recommender


@click.command()
@public.DATA
@click.option("--validation", is_flag=True, help="Leave the test rows out, and split the rest in the same way.")
def main(data: Path, validation: bool) -> None:
    """nDCG@10 for buying again, baskets and kinds of event, from the folder DATA."""
    table(("Online Retail", "users", "`allow`", "`only`", "own most ordered"), _again_rows(data, validation))
    table(("Online Retail", "baskets", "`bought_together`", "most shared baskets"), [_basket_row(data, validation)])
    table(
        ("retailrocket, held out", "users", "kinds weighted", "equal weights", "no kinds"), _kind_rows(data, validation)
    )


def split_for_repeats(events: Any, validation: bool = False) -> tuple[Any, dict[Any, set[Any]]]:
    if validation:
        events = events[events.time <= events.time.quantile(0.9)]
    is_past = events.time <= events.time.quantile(0.9)
    train, later = events[is_past], events[~is_past]
    return train, future.items_by_user(later[later.user_id.isin(train.user_id)])


def split_purchases(data: Path, *, with_their_views: bool, validation: bool = False) -> tuple[Any, dict[Any, set[Any]]]:
    """Every fifth purchased pair is held out: its purchases, or all of its events."""
    import pandas as pd

    events = pd.read_csv(data / "retailrocket/events.csv").set_axis(["user_id", "item_id", "kind"], axis=1)
    pairs = events.user_id * 10**7 + events.item_id
    is_purchase = events.kind == "transaction"
    bought = pairs[is_purchase].unique()
    is_tested = pairs.isin(bought[3::5] if validation else bought[4::5])
    is_hidden = (is_tested | pairs.isin(bought[4::5])) & (is_purchase | with_their_views)
    return events[~is_hidden], future.items_by_user(events[is_tested & is_purchase])


def weigh_kinds_alike(recommender: Recommender, url: str) -> None:
    with psycopg.connect(url) as connection:
        connection.execute(f"UPDATE {recommender.schema}.event_kinds SET weight = 1 WHERE weight > 0")


def _again_rows(data: Path, validation: bool) -> Iterator[tuple[Any, ...]]:
    events = public.events(data, "online-retail", quantities=True)
    for label, given in (("user, item and time", events.drop(columns="quantity")), ("with quantities", events)):
        train, wanted = split_for_repeats(given, validation)
        with public.loaded(train) as recommender:
            recommender.build()
            scores = [future.score(recommender, wanted, repeats=repeats) for repeats in ("allow", "only")]
        orders = train.drop_duplicates(["user_id", "item_id", "time"]).groupby(["user_id", "item_id"]).time
        ranked = orders.agg(["size", "max"]).sort_values(["size", "max"], ascending=False).reset_index()
        own = future.ndcg(ranked.groupby("user_id").head(10).groupby("user_id").item_id.agg(list).to_dict(), wanted)
        yield label, f"{len(wanted):,}", *(f"{score:.4f}" for score in (*scores, own))


def _basket_row(data: Path, validation: bool) -> tuple[Any, ...]:
    import pandas as pd

    lines = pd.read_csv(data / "online-retail/orders.csv.gz", dtype={"InvoiceNo": str, "StockCode": str})
    lines = lines[lines.Quantity > 0].drop_duplicates(["InvoiceNo", "StockCode"])
    lines = lines[: int(0.9 * len(lines))] if validation else lines
    is_past = lines.InvoiceNo.isin(lines.InvoiceNo[: int(0.9 * len(lines))])
    train, later = lines[is_past], lines[~is_past].groupby("InvoiceNo")
    baskets = later.StockCode.agg(set)
    given = later.sample(random_state=0).set_index("InvoiceNo").StockCode[baskets.map(len) > 1]
    wanted = {basket: baskets[basket] - {item} for basket, item in given.items()}

    def most_shared(item: str) -> list[str]:
        sharing = train.StockCode[train.InvoiceNo.isin(train.InvoiceNo[train.StockCode == item])]
        return sharing[sharing != item].value_counts().index[:10].tolist()

    with public.loaded(train) as recommender:
        recommender.build()
        ours = given.map(lambda item: [row.item_id for row in recommender.bought_together([item])])
    scores = (f"{future.ndcg(lists, wanted):.4f}" for lists in (ours, given.map(most_shared)))
    return "one line given", f"{len(wanted):,}", *scores


def _kind_rows(data: Path, validation: bool) -> Iterator[tuple[Any, ...]]:
    for label, with_their_views in (("purchases", False), ("purchases, with their views and carts", True)):
        train, wanted = split_purchases(data, with_their_views=with_their_views, validation=validation)
        with public.loaded(train) as recommender:
            recommender.build()
            weighted = future.score(recommender, wanted)
            weigh_kinds_alike(recommender, database_url())
            recommender.build()
            alike = future.score(recommender, wanted)
        with public.loaded(train.drop(columns="kind")) as recommender:
            recommender.build()
            scores = weighted, alike, future.score(recommender, wanted)
        yield label, f"{len(wanted):,}", *(f"{score:.4f}" for score in scores)
