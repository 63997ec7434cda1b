"""Every list takes the same filters, and boosts. An audience is the other side of a list."""

import itertools
import random

import pytest
from support import ids, journeys, orders, seasons, taste_ratings

LISTS = {
    "recommend": lambda rec, n, **filters: rec.recommend(3, n, repeats="allow", **filters),
    "a stranger's": lambda rec, n, **filters: rec.recommend(99999, n, **filters),
    "recommend_for": lambda rec, n, **filters: rec.recommend_for([1, 12], n, **filters),
    "bought_together": lambda rec, n, **filters: rec.bought_together([101], n, **filters),
    "similar_items": lambda rec, n, **filters: rec.similar_items(101, n, **filters),
    "trending": lambda rec, n, **filters: rec.trending(n, **filters),
}


@pytest.fixture
def shop(rec, sql):
    rec.load(orders())
    rec.load_items({"item_id": item, "tags": [f"of {item % 2}", f"in {item % 3}"]} for item in range(1, 45))
    rec.build()
    sql("UPDATE model SET (history_power, next_weight, lift_weight, trend_weight) = (0.5, 1, 0.5, 1)")
    return rec


def score(row):
    return row.score if hasattr(row, "score") else row.similarity


@pytest.mark.parametrize("name", LISTS)
def test_a_list_is_its_whole_ranking_boosted_filtered_and_cut(shop, sql, name):
    whole = LISTS[name](shop, 1000)
    first, second, last = whole[0].item_id, whole[1].item_id, [row for row in whole if score(row) > 0][-1].item_id
    boosts = {second: 0.001, last: 10_000}
    sql("INSERT INTO items (item_id) SELECT generate_series(101, 110)")
    sql("UPDATE items SET available = false WHERE item_id = %s", first)
    for item, boost in boosts.items():
        sql("UPDATE items SET boost = %s WHERE item_id = %s", boost, item)
    ranking = ids(sorted(whole[1:], key=lambda row: -score(row) * boosts.get(row.item_id, 1)))
    for filters, passes in (
        ({}, lambda item: True),
        ({"exclude_tags": ["of 1"]}, lambda item: item > 100 or item % 2 == 0),
        ({"tags": ["in 0", "in 1"], "exclude_tags": ["of 0"]}, lambda item: item < 100 and item % 6 in (1, 3)),
        ({"include": ranking[3:9], "exclude": ranking[4:5]}, lambda item: item in ranking[3:4] + ranking[5:9]),
    ):
        assert ids(LISTS[name](shop, 4, **filters)) == list(filter(passes, ranking))[:4], filters
    sql("UPDATE items SET available = true")
    assert ids(LISTS[name](shop, 2)) == [last, first]


@pytest.mark.parametrize("trend_weight", [0, 1])
def test_a_boost_of_0_puts_an_item_behind_the_fill(shop, sql, trend_weight):
    sql("UPDATE model SET trend_weight = %s", trend_weight)
    for list_of in (lambda n: shop.recommend_for([1], n), lambda n: shop.bought_together([1], n)):
        sql("UPDATE items SET boost = 1")
        first = list_of(1)[0].item_id
        sql("UPDATE items SET boost = 0 WHERE item_id = %s", first)
        whole = ids(list_of(1000))
        assert whole[-1] == first and all(ids(list_of(n)) == whole[:n] for n in range(len(whole)))


def test_columns_of_the_users_own_change_no_answer(shop, sql):
    def asked():
        lists = [list_of(shop, 3, **filters) for list_of in LISTS.values() for filters in ({}, {"tags": ["in 0"]})]
        return lists, shop.find_items("1"), shop.audience(1), shop.explain_recommendation(3, 2), shop.clusters()

    sql("UPDATE items SET boost = 1 + item_id % 3")
    before = asked()
    for name in ("id", "item", "name", "model", "text", "n", "filters", "most", "target", "words", "score", "i"):
        sql(f"ALTER TABLE items ADD {name} text")
    assert asked() == before


def test_a_guests_list_is_explained(shop):
    (best,) = shop.recommend(None, 1)
    parts = shop.explain_recommendation(None, best.item_id)
    assert [(part.kind, part.contribution) for part in parts] == [("trend", best.score)]


def test_a_boost_is_explained(shop, sql):
    before = {row.item_id: row.score for row in shop.recommend(3, 100)}
    sql("UPDATE items SET boost = 1 + item_id % 3")
    for row in shop.recommend(3, 100):
        assert row.score == pytest.approx(before[row.item_id] * (1 + row.item_id % 3 if row.item_id < 100 else 1))
        assert sum(part.contribution for part in shop.explain_recommendation(3, row.item_id)) == pytest.approx(
            row.score
        )


@pytest.mark.parametrize(
    "rows", [taste_ratings(150), journeys(150), seasons(150), orders(150)], ids=["stars", "steps", "seasons", "orders"]
)
@pytest.mark.parametrize("is_refreshed", [False, True], ids=["built", "refreshed"])
def test_an_audience_is_the_users_whose_lists_score_the_item_highest(rec, sql, rows, is_refreshed):
    rec.load(rows)
    rec.load_items({"item_id": item, "tags": f"in {item % 7}"} for item in (*range(1, 30), 500))
    rec.build(score_budget=100)
    sql("UPDATE items SET boost = 2 WHERE item_id = 5")
    rec.rate(900, 4, 5)
    for user, item, kind in ((901, 6, "purchase"), (901, 5, "view"), (902, 6, "purchase"), (902, 5, "dislike")):
        rec.record(user, item, kind)
    if is_refreshed:  # lists that no build has turned round
        rec.load_items([{"item_id": 500, "tags": "in 1"}, {"item_id": 12, "tags": "in 2"}])
        rec.refresh(auto_build=False)
    for item in (5, 12, 500):
        asked = """SELECT user_id, score FROM (SELECT user_id FROM ratings UNION SELECT user_id FROM events) users,
                        recommend(user_id, include => ARRAY[%s], fill => false)
                   ORDER BY score DESC, user_id"""
        expected = sql(asked, item)
        for n in (0, 5, 45, 1000):
            found = rec.audience(item, n)
            assert [row.score for row in found] == pytest.approx([row[1] for row in expected[:n]])
            assert all(row.score == pytest.approx(dict(expected)[row.user_id]) for row in found)
        assert expected and [row.rank for row in found] == list(range(1, len(expected) + 1))
    assert rec.audience(424242) == []


def test_no_call_reads_the_long_tail(rec, sql):
    tail = range(1000, 21000)
    rec.load([*taste_ratings(), *((item, item, 1 + item % 5) for item in tail)])
    rec.load_items({"item_id": item, "title": f"Item {item}", "tags": f"in {item // 10}"} for item in (5, *tail))
    rec.build()
    read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
              WHERE relnamespace = current_schema::regnamespace"""
    calls = "audience(5)", "audience(1500)", "recommend(1, rank_by => 'rating')", "recommend(1, tags => '{in 200}')"
    sql("BEGIN")
    for call in (*calls, "recommend(1500)", "similar_items(1500)", "trending()", "find_items('1500')"):
        before = sql(read)[0][0]
        assert sql(f"SELECT * FROM {call}")
        assert 0 < sql(read)[0][0] - before < len(tail) / 2, call


@pytest.mark.parametrize(
    ("change", "calls"),
    [
        ("boost = item_id % 7 / 2.0", ["trending()", "recommend(1)", "trending(2, max_per_cluster => 2)"]),
        ("available = tags <> '{2}'", ["trending(tags => '{2}')", "recommend(1, tags => '{2}')"]),
        (
            "boost = 1",
            ["trending(tags => '{2}', exclude_tags => '{2}')", "trending(tags => '{1}', max_per_cluster => 1)"],
        ),
    ],
)
def test_no_boost_or_filter_reads_the_whole_catalogue(rec, sql, change, calls):
    draw, items = random.Random(0), 20_000
    likes = {(user, user % 30 + 30 * int(200 * draw.random() ** 6)) for user in range(600) for _ in range(30)}
    rec.load([*((*pair, 5) for pair in likes), *((item, item, 5) for item in range(6000, items))])
    rec.build(clusters=30)
    # Tag 1 is that of one taste, and tag 2 of a quarter of the items.
    sql("""INSERT INTO items (item_id, tags)
           SELECT item_id, ARRAY[CASE WHEN item_id < 6000 AND item_id % 30 = 1 THEN '1'
                                      WHEN item_id % 3 = 0 AND item_id > 3000 THEN '2' ELSE '3' END]
           FROM item_stats""")
    sql(f"UPDATE items SET {change}")
    sql("VACUUM ANALYZE items")
    read = "SELECT idx_tup_fetch + seq_tup_read FROM pg_stat_xact_user_tables WHERE relid = 'items'::regclass"
    sql("BEGIN")
    for call in calls:
        before = sql(read)[0][0]
        sql(f"SELECT * FROM {call}")
        assert sql(read)[0][0] - before < items / 2, call


@pytest.mark.parametrize(
    "boost", ["1.2", "power(10, 4 * random() - 2)", "floor(3 * random())", "1 + 99 * (random() < 0.1)::int"]
)
def test_the_fill_is_exact_however_many_items_are_boosted(rec, sql, boost):
    draw = random.Random(0)
    rec.load({(user, int(1500 * draw.random() ** 3), 5) for user in range(400) for _ in range(15)})
    rec.build(clusters=12)
    sql("SELECT setseed(0)")
    sql(f"INSERT INTO items SELECT item_id, NULL, ARRAY[(item_id % 3)::text], random() < 0.8, {boost} FROM item_stats")
    order = "ORDER BY boost * trend DESC, popularity DESC, item_id"
    ranking = f"""SELECT item_id
                  FROM (SELECT *, row_number() OVER (PARTITION BY in_cluster {order}) AS nth
                        FROM item_stats JOIN items USING (item_id)
                        WHERE available AND tags && coalesce(%s, tags)) ranked
                  WHERE nth <= coalesce(%s, nth) {order} LIMIT %s"""
    for n, tags, cap in itertools.product((0, 1, 10, 40), (None, ["1"]), (None, 1, 3)):
        expected = [item for (item,) in sql(ranking, tags, cap, n)]
        assert ids(rec.trending(n, tags=tags, max_per_cluster=cap)) == expected, (n, tags, cap)


def test_a_list_reads_a_history_from_indexes_alone(rec, sql):
    """Rows that came one by one lie all over their table, and each would cost a page."""
    rec.load([line | {"kind": ("view", "purchase")[line["item_id"] % 2]} for line in orders()])
    rec.build()
    sql("UPDATE model SET next_weight = 1")
    sql("VACUUM ratings, events")
    fetched = """SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables
                 WHERE relid IN ('ratings'::regclass, 'events'::regclass)"""
    sql("BEGIN")
    before = sql(fetched)
    assert len(sql("SELECT * FROM recommend(1)")) == 10
    assert sql(fetched) == before


def test_rare_tags_and_far_clusters_give_the_whole_ranking_filtered(rec, sql):
    draw = random.Random(0)
    rec.load({(user, int(600 * draw.random() ** 3), 5) for user in range(300) for _ in range(15)})
    rec.load_items({"item_id": item, "tags": [f"of {n}" for n in (2, 30, 200) if item % n == 1]} for item in range(600))
    rec.build(clusters=40)
    sql("UPDATE items SET available = false WHERE item_id % 7 = 0")
    cluster = dict(sql("TABLE item_clusters"))
    for ask in (
        lambda n, **filters: rec.recommend(1, n, include=cluster if n > 999 else None, **filters),
        rec.trending,
    ):
        ranking = ids(ask(1000))
        for n, step in itertools.product((1, 3, 10), (2, 30, 200)):
            found = [item for item in ids(ask(n + 3, tags=[f"of {step}"])) if item in cluster]
            assert found[:n] == [item for item in ranking if item % step == 1][:n]
        assert ask(10, tags=["mistyped"]) == []
    ranking = ids(rec.trending(1000))
    for most, n in ((1, 100), (1, 39), (2, 75)):
        places = {item: [other for other in ranking if cluster[other] == cluster[item]].index(item) for item in ranking}
        assert ids(rec.trending(n, max_per_cluster=most)) == [item for item in ranking if places[item] < most][:n]


def test_a_tag_may_be_longer_than_an_index_takes(live):
    long = random.Random(0).randbytes(5000).hex()
    live.load_items([{"item_id": 1, "tags": [long]}, {"item_id": 2, "tags": [long + "!"]}])
    assert ids(live.trending(tags=[long])) == [1]
