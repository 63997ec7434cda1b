"""Buying again, buying together, and judging both."""

import math
from datetime import UTC, datetime

import pytest
from support import START, ids, orders

from itemcf_db import ItemCFError, Recommender
from itemcf_db.model.crawlers import ALWAYS_ORDINARY

CUT = START + 5_000_000


@pytest.fixture
def shop(rec):
    rec.load(orders())
    rec.build()
    return rec


def test_the_three_ways_with_repeats(shop, sql):
    own = {item for (item,) in sql("SELECT item_id FROM events WHERE user_id = 7")}
    never, allow, only = (shop.recommend(7, 100, repeats=way) for way in ("never", "allow", "only"))
    assert never == shop.recommend(7, 100) and not own & set(ids(never))
    assert set(ids(only)) == own and only[0].item_id == 108 and {row.source for row in only} == {"again"}
    merged = sorted(never + only, key=lambda row: -row.score)
    assert {row.item_id: row.score for row in allow} == pytest.approx({row.item_id: row.score for row in merged})
    assert [row.score for row in allow] == pytest.approx([row.score for row in merged])
    assert ids(shop.recommend(7, repeats="only", include=[108, 999], exclude=[1])) == [108]
    assert shop.recommend(99999, repeats="only") == []
    with pytest.raises(ItemCFError, match="never, allow or only"):
        shop.recommend(7, repeats="sometimes")


def test_an_item_newer_than_the_model_can_be_bought_again(shop):
    shop.record(900, 5000)
    assert ids(shop.recommend(900, repeats="only")) == [5000]


def test_the_build_learns_how_much_repeats_count(shop, sql):
    with_staples = shop.status().build.blend["again_weight"]
    sql("TRUNCATE events")
    shop.load({(row["user_id"], row["item_id"]): row for row in reversed(orders())}.values())
    assert shop.build().blend["again_weight"] < with_staples / 5


def test_a_user_together_with_their_basket(shop):
    shop.record(900, 1)
    both = shop.recommend(900, 100, basket=[11, 424242], repeats="allow", fill=False)
    assert {2, 12} <= set(ids(both[:4])) and 11 not in ids(both)
    assert shop.recommend(901, basket=[11]) == shop.recommend_for([11])
    assert 1 not in ids(shop.recommend(900, 100, basket=[1], repeats="allow"))


@pytest.mark.parametrize("user", [7, None])
def test_a_list_with_a_basket_is_explained(shop, user):
    for pick in shop.recommend(user, 3, basket=[11]):
        parts = shop.explain_recommendation(user, pick.item_id, basket=[11])
        assert sum(part.contribution for part in parts) == pytest.approx(pick.score)
    assert 11 in ids(shop.explain_recommendation(user, 12, basket=[11]))


def test_a_build_and_a_refresh_agree_on_items_that_only_a_vast_basket_held(shop, sql):
    sql(
        "INSERT INTO events (item_id, basket_id) SELECT 10000 + n, 'all' FROM generate_series(0, %s) n", ALWAYS_ORDINARY
    )
    shop.build()
    built = sql("SELECT item_id FROM item_stats ORDER BY 1")
    shop.record(7, 1)
    assert shop.refresh(auto_build=False).kind == "refresh"
    assert sql("SELECT item_id FROM item_stats ORDER BY 1") == built
    assert [(shop.status().items,)] == sql("SELECT count(DISTINCT item_id) FROM ratings")


def test_guests_say_what_goes_together_after_a_refresh(shop, sql):
    assert shop.bought_together([1])[0].item_id == 2
    for basket in range(3):
        sql("INSERT INTO events (item_id, basket_id) VALUES (70, %s), (71, %s)", basket, basket)
    assert shop.refresh(auto_build=False).kind == "refresh"
    first, second = shop.bought_together([70], 2)
    assert (first.item_id, first.source, second.source, second.score) == (71, "baskets", "popular", 0)
    sql("DELETE FROM events WHERE user_id IS NULL")
    shop.refresh(auto_build=False)
    assert shop.bought_together([70], fill=False) == []


def test_what_was_all_given_back_within_a_basket_was_not_bought_together(shop, sql):
    sql("""INSERT INTO events (user_id, item_id, kind, amount, basket_id) VALUES
           (1, 70, 'purchase', 1, 'x'), (1, 71, 'purchase', 2, 'x'), (1, 72, 'purchase', 1, 'x'),
           (1, 73, 'purchase', 1, 'x'), (1, 71, 'return', 1, 'x'), (1, 72, 'purchase', -1, 'x')""")
    shop.record(None, 99, amount=-1, basket="y")
    shop.build()
    assert ids(shop.bought_together([70], fill=False)) == [71, 73]
    assert shop.trending(include=[99]) == []
    shop.record(1, 73, kind="refund", basket="x")
    assert shop.refresh(auto_build=False).kind == "refresh"
    assert ids(shop.bought_together([70], fill=False)) == [71]


def test_bought_together_takes_the_filters(shop, sql):
    sql("INSERT INTO items VALUES (2, 'two', '{}', false), (4, 'four', '{even}', true)")
    assert not {1, 2, 3} & set(ids(shop.bought_together([1], 100, exclude=[3])))
    assert ids(shop.bought_together([1], tags=["even"])) == ids(shop.bought_together([1], include=[4])) == [4]


def test_with_no_baskets_it_is_recommend_for(live):
    assert live.bought_together([1, 4], 5, exclude=[7]) == live.recommend_for([1, 4], 5, exclude=[7])


@pytest.mark.parametrize("repeats", ["never", "allow", "only"])
def test_a_backtest_equals_loading_the_past_and_scoring_by_hand(rec, url, repeats):
    log = [row | {"kind": "view" if number % 5 == 0 else "purchase"} for number, row in enumerate(orders())]
    log += [row | {"user_id": None, "order_id": f"g{row['order_id']}"} for row in log[:200]]
    rec.load(log)
    result = rec.evaluate(cutoff=datetime.fromtimestamp(CUT, UTC), repeats=repeats)

    bought = [row for row in log if row["kind"] == "purchase" and row["user_id"]]
    had = {(row["user_id"], row["item_id"]) for row in bought if row["time"] < CUT}
    wanted = {}
    for user, item in {(row["user_id"], row["item_id"]) for row in bought if row["time"] >= CUT}:
        if repeats == "allow" or ((user, item) in had) == (repeats == "only"):
            wanted.setdefault(user, set()).add(item)
    with Recommender(url, f"{rec.schema}_past") as past:
        past.load([row for row in log if row["time"] < CUT])
        past.build()
        lists = past.recommend_many(wanted, repeats=repeats)
    scores = [
        sum(1 / math.log2(row.rank + 1) for row in lists[user] if row.item_id in items)
        / sum(1 / math.log2(rank + 2) for rank in range(min(len(items), 10)))
        for user, items in wanted.items()
    ]
    assert (result.ndcg, result.ranked_users) == (pytest.approx(sum(scores) / len(scores)), len(wanted))
    assert ("own_most_frequent" in result.baselines) == (repeats != "never")
    if repeats != "never":
        assert result.baselines["own_most_frequent"]["ndcg"] >= result.baselines["most_popular"]["ndcg"] > 0


def test_a_random_split_keeps_a_pairs_events_together(rec):
    rec.load(
        [
            {"user": user, "item": user % 50 + step, "kind": kind}
            for user in range(100)
            for step in range(5)
            for kind in ("view", "purchase")
        ]
    )
    result = rec.evaluate(repeats="only")
    assert (result.split, result.test_ratings, result.ranked_users) == ("random", 200, 0)
