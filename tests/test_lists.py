import csv

import pyarrow.parquet as pq
import pytest
from support import TEXTBOOK, S, T, ids, taste_ratings

from itemcf_db import ItemCFError


@pytest.fixture
def shop(rec):
    rec.load(taste_ratings())
    rec.load_items(
        [{"item_id": item, "title": f"={item}", "tags": ["odd" if item % 2 else "even"]} for item in range(1, 41)]
    )
    rec.build()
    return rec


def test_one_common_rater_is_no_perfect_match(rec):
    rec.load([*S, ("u1", "X", 5)])
    rec.build()
    assert ids(rec.recommend("u3")).index("B") < ids(rec.recommend("u3")).index("X")


def test_ids_from_a_file_keep_their_spelling(rec, tmp_path):
    names = {"A": "007", "B": "7", "C": "NA"}
    (tmp_path / "s.csv").write_text("".join(f"{u},{names[i]},{r}\n" for u, i, r in S))
    rec.load("s.csv")
    assert rec.build(**TEXTBOOK).items == 3
    assert rec.recommend("u3")[0].item_id == "7"


def test_a_new_user_needs_no_build(rec):
    rec.load(S)
    rec.build(**TEXTBOOK)
    rec.rate("u4", "A", 5)
    assert (rec.recommend("u4")[0].item_id, rec.recommend("u4")[0].source) == ("B", "neighbors")


@pytest.mark.parametrize("rank_by", ["relevance", "rating"])
def test_a_basket_needs_no_account(rec, sql, rank_by):
    rec.load(S)
    rec.build(**TEXTBOOK)
    assert rec.recommend_for({"A": 5, "nothing": 2}, rank_by=rank_by) == rec.recommend("u3", rank_by=rank_by)
    assert rec.recommend_for(["A", "A"]) == rec.recommend("u3")
    sql("BEGIN READ ONLY")
    assert sql("SELECT * FROM recommend_for(ARRAY['A', 'Z'], ARRAY[5, 5])") == sql("SELECT * FROM recommend('u3')")


def test_short_lists_are_filled(rec):
    rec.load([*S, ("u5", "E", 4), ("u6", "E", 5)])
    rec.build(**TEXTBOOK)
    rows = [(row.rank, row.item_id, row.source) for row in rec.recommend("u3", n=5)]
    assert rows == [(1, "B", "neighbors"), (2, "E", "popular"), (3, "C", "popular")]
    assert ids(rec.recommend("u3", n=5, fill=False)) == ["B"]
    assert {row.source for row in rec.recommend("stranger")} == {"popular"}


def test_filters_come_before_the_limit(rec, sql):
    rec.load(T)
    rec.build(**TEXTBOOK)
    assert ids(rec.recommend("u3", n=1)) == ["B"]
    assert ids(rec.recommend("u3", n=1, exclude=["B"])) == ids(rec.recommend("u3", n=1, include=["C", "D"])) == ["D"]
    assert sql("SELECT item_id FROM recommend('u3', 1, exclude => ARRAY['B', NULL])") == [("D",)]
    assert rec.recommend("u3", include=[]) == rec.recommend("u3", n=0) == []
    sql("INSERT INTO items (item_id, available) VALUES ('B', false)")
    assert ids(rec.recommend("u3", n=1)) == ["D"]
    assert "B" not in ids(rec.recommend("stranger")) + ids(rec.recommend("u3", rank_by="rating"))


@pytest.mark.parametrize("user", [1, 999])
@pytest.mark.parametrize("rank_by", ["relevance", "rating"])
def test_each_list_is_the_whole_ranking_filtered_and_cut(shop, sql, user, rank_by):
    everything = ids(shop.recommend(user, n=100, rank_by=rank_by))
    rated = [item for (item,) in sql("SELECT item_id FROM ratings WHERE user_id = %s", user)]
    assert sorted(everything + rated) == list(range(1, 41))
    cluster = dict(sql("SELECT * FROM item_clusters"))
    varied = [
        item for at, item in enumerate(everything) if [cluster[i] for i in everything[:at]].count(cluster[item]) < 2
    ]
    for n in (1, 2, 7, 30):
        assert ids(shop.recommend(user, n, rank_by=rank_by)) == everything[:n]
        assert ids(shop.recommend(user, n, rank_by=rank_by, tags=["odd", "x"])) == [i for i in everything if i % 2][:n]
        assert ids(shop.recommend(user, n, rank_by=rank_by, max_per_cluster=2)) == varied[:n]


def test_ranking_by_rating_gives_the_predictions(shop):
    rows = shop.recommend(1, n=100, rank_by="rating")
    assert [row.score for row in rows] == sorted((shop.predict(1, row.item_id).rating for row in rows), reverse=True)


def test_purchases_need_no_ratings(rec):
    rec.load([("u1", "A"), ("u1", "B"), ("u2", "A"), ("u2", "B"), ("u4", "A"), ("u4", "C"), ("u3", "A")])
    assert rec.build().settings["feedback"] == "implicit"
    assert ids(rec.recommend("u3")) == ["B", "C"]
    with pytest.raises(ItemCFError, match="implicit feedback"):
        rec.predict("u3", "B")


def test_counts_are_not_taken_for_ratings(rec):
    rec.load([(user, item, 900 if item == user else rating) for user, item, rating in taste_ratings()])
    with pytest.raises(ItemCFError, match='feedback="implicit"'):
        rec.build()
    rec.build(feedback="implicit")
    assert rec.build(clusters=2).settings["feedback"] == "implicit"


def test_percentages_are_taken_for_ratings(rec):
    rec.load([(user, item, 20 * rating) for user, item, rating in taste_ratings()])
    assert rec.build().settings["feedback"] == "explicit"


@pytest.mark.parametrize("others", [{}, {"other 1": 5}])
@pytest.mark.parametrize("stars", [1, 2])
def test_a_low_rating_is_no_like(rec, stars, others):
    saga = [(f"fan {n}", f"saga {part}", 5) for n in range(30) for part in (1, 2, 3)]  # also the most popular
    rec.load([*saga, *((f"viewer {n}", f"other {k}", 4) for n in range(10) for k in range(1, 5)), ("x", "y", 1)])
    rec.build()
    assert ids(rec.recommend_for({"saga 1": 5} | others, n=2)) == ["saga 2", "saga 3"]
    assert all(item.startswith("other") for item in ids(rec.recommend_for({"saga 1": stars} | others, n=3)))


def test_a_very_long_history_is_still_all_excluded(rec):
    rec.load([*taste_ratings(300, 600, 40), *((0, item, 5) for item in range(1, 596))])
    rec.build()
    assert sorted(ids(rec.recommend(0))) == [596, 597, 598, 599, 600]


@pytest.mark.parametrize(
    "arguments", [{"n": -1}, {"rank_by": "fame"}, {"max_per_cluster": 0}, {"include": "12"}, {"colour": "red"}]
)
def test_bad_arguments_are_errors(shop, arguments):
    with pytest.raises(ItemCFError):
        shop.recommend(1, **arguments)


def test_campaigns(shop, sql, tmp_path):
    lists = shop.recommend_many(range(1, 61), n=3)
    assert lists[7] == shop.recommend(7, n=3)
    expected = [(user, row.rank, row.item_id) for user, rows in lists.items() for row in rows]
    table = f'{shop.schema}."May mail"'
    assert shop.recommend_all(3, table=table) == shop.recommend_all(3, output="lists.csv", connections=3) == 180
    assert sql('SELECT user_id, rank, item_id FROM "May mail" ORDER BY 1, 2') == expected
    assert next(csv.DictReader((tmp_path / "lists.csv").read_text().splitlines()))["title"] == f"'={expected[0][2]}"
    shop.recommend_all(3, output="lists.parquet")
    assert [(r["user_id"], r["rank"], r["item_id"]) for r in pq.read_table("lists.parquet").to_pylist()] == expected
    with pytest.raises(ItemCFError, match="--replace"):
        shop.recommend_all(1, table=table)
    with pytest.raises(ItemCFError, match="rank"):
        shop.recommend_all(1, table=f"{shop.schema}.ratings", replace=True)
    shop.recommend_all(1, table=table, replace=True)
    assert sql('SELECT count(*) FROM "May mail"') == [(60,)]


@pytest.mark.parametrize("settings", [{}, {"centering": "item", "damping": 0}, {"preset": "classic"}])
def test_the_best_by_rating_are_those_of_predicting_every_item(rec, sql, settings):
    every_item = """SELECT item_id FROM model, _user_terms(model, %s) terms, item_stats s,
                           _prediction(model, %s, NULL, NULL, terms.baseline, terms.center, item_id) p
                    WHERE item_id <> ALL (%s) ORDER BY p.unclipped DESC, item_id LIMIT 2"""
    loners = [(1000 + 50 * item + user, 1000 + item, 5 - item % 3) for item in range(9) for user in range(4 * item + 1)]
    rows = loners + taste_ratings(users=150, items=400, each=30)
    rec.load(rows[:-200])
    rec.build(**settings)
    rec.load(rows[-200:])
    rec.refresh(auto_build=False)
    for user in range(130, 152):
        own = [item for rater, item, _ in rows if rater == user]
        assert [(item,) for item in ids(rec.recommend(user, 2, rank_by="rating"))] == sql(every_item, user, user, own)
