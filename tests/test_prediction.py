import math
from uuid import UUID

import pandas as pd
import polars as pl
import psycopg
import pyarrow as pa
import pytest
from support import TEXTBOOK, S, T, ids, taste_ratings

from itemcf_db import ItemCFError


def near(value):
    return pytest.approx(value, abs=1e-4)


def built(rec, rows, **settings):
    rec.load(rows)
    rec.build(**TEXTBOOK | settings)
    return rec


def test_every_way_of_asking_agrees(rec, sql):
    built(rec, S)
    assert [(row.item_id, row.similarity, row.support) for row in rec.similar_items("A")] == [("B", near(0.8660), 2)]
    assert rec.predict("u3", "B").rating == near(4.3333)
    assert rec.predict_many([("u3", "B")])[0].rating == near(4.3333)
    assert sum(part.contribution for part in rec.explain_prediction("u3", "B")) == near(4.3333)
    sql("SET search_path = ''")
    assert sql(f"SELECT {rec.schema}.predict('u3', 'B')") == [(near(4.3333),)]


def test_positions_do_not_leak(rec):
    names = {"u1": 2, "u2": 0, "u3": 1, "A": 2, "B": 0, "C": 1}
    assert built(rec, [(names[u], names[i], r) for u, i, r in S]).predict(1, 0).rating == near(4.3333)


def test_unknown_ids_get_the_baseline(rec):
    built(rec, S)
    assert [rec.predict(*pair).source for pair in (("u9", "B"), ("u3", "Q"), ("u9", "Q"))] == ["baseline"] * 3
    assert rec.predict("u9", "Q").rating == near(23 / 7)


@pytest.mark.parametrize("loads", [[[*S, ("u3", "A", 1)]], [S, [("u3", "A", 1)]]])
def test_a_rerating_replaces(rec, loads):
    for rows in loads:
        built(rec, rows)
    assert (rec.status().ratings, rec.predict("u3", "B").rating) == (7, near(1.6667))


def test_zero_is_a_rating(rec):
    built(rec, [(user, item, rating - 1) for user, item, rating in S])
    assert (rec.status().ratings, rec.predict("u3", "B").rating) == (7, near(3.3333))
    assert rec.recommend("u2") == []


def test_k_is_chosen_among_the_users_ratings(rec):
    built(rec, T, neighbors=1)
    assert rec.predict("u3", "B").rating == near(4.3333)
    assert ids(rec.explain_prediction("u3", "B")) == [None, "A"]


def test_clipping_is_explained(rec):
    rec.init("text", "text", scale=(1, 5))
    built(rec, [*S, ("u1", "E", 5), ("u2", "E", 4)])
    assert rec.predict("u3", "E").rating == 5
    assert [part.kind for part in rec.explain_prediction("u3", "E")] == ["baseline", "neighbor", "clipping"]


@pytest.mark.parametrize("preset", ["tuned", "clustered", "classic"])
@pytest.mark.parametrize("rows", [T, [r for r in T if r[0] == "u1"], [r for r in T if r[1] == "A"]])
def test_degenerate_data_builds(rec, rows, preset):
    rec.load(rows)
    rec.build(preset=preset, clusters=50)
    assert all(math.isfinite(rec.predict(user, item).rating) for user, item, _ in T)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_come_back_in_kind_and_order(rec, make):
    built(rec, S)
    frame = make({"note": [1, 2, 3], "item_id": ["B", "B", "B"], "user_id": ["u3", "u9", "u3"]})
    if make is pd.DataFrame:
        frame.index = [9, 4, 9]
    answer = rec.predict_many(frame)
    assert type(answer) is type(frame)
    assert pa.table(answer)["source"].to_pylist() == ["neighbors", "baseline", "neighbors"]
    assert pa.table(answer)["prediction"][2].as_py() == near(4.3333)
    assert len(rec.predict_many(frame[:0])) == 0


def test_a_frames_own_neighbors_are_kept(rec):
    built(rec, S)
    frame = pd.DataFrame({"user_id": ["u3"], "item_id": ["B"], "neighbors": ["mine"]})
    assert rec.predict_many(frame).neighbors.tolist() == ["mine"]


def test_a_null_among_the_items_has_no_prediction(rec, sql):
    built(rec, S)
    found = sql("SELECT place, rating FROM predict_items('u3', ARRAY[NULL, 'B'])")
    assert found == [(1, None), (2, near(4.3333))]


@pytest.mark.parametrize("as_id", [lambda n: n - 20, lambda n: f"é{n:03}", lambda n: UUID(int=n)])
def test_every_id_type_gives_the_same_model(rec, as_id):
    rows = taste_ratings()
    rec.load(rows)
    rec.build()
    expected = [(as_id(row.item_id), row.score) for row in rec.recommend(1)], rec.predict(1, 2)
    rec.drop()
    rec.load([(as_id(user), as_id(item), rating) for user, item, rating in reversed(rows)])
    rec.build()
    assert ([(row.item_id, row.score) for row in rec.recommend(as_id(1))], rec.predict(as_id(1), as_id(2))) == expected
    for user in (1, 2, 4):
        rec.rate(as_id(user), as_id(77), 5)
    assert rec.refresh(auto_build=False).kind == "refresh"
    assert rec.recommend_for([as_id(77)], exclude=[as_id(1)])[0].source == "neighbors"


@pytest.mark.parametrize("bad", ["u9", "007", 1.5, None, True, 2**63, ""])
def test_an_id_that_does_not_fit_is_an_error(rec, bad):
    built(rec, taste_ratings())
    with pytest.raises(ItemCFError, match="user id"):
        rec.predict(bad, 1)


@pytest.mark.parametrize(
    "call",
    [
        "predict(1, 1)",
        "predict_detail(1, 1)",
        "predict_items(1, ARRAY[1])",
        "recommend(1)",
        "trending()",
        "recommend_for(ARRAY[1])",
        "similar_items(1)",
        "explain_prediction(1, 1)",
        "explain_recommendation(1, 1)",
    ],
)
def test_functions_say_to_build(rec, sql, call):
    rec.init()
    with pytest.raises(psycopg.Error, match="itemcf build"):
        sql(f"SELECT * FROM {call}")


def test_predict_runs_in_parallel_workers(rec, sql):
    built(rec, taste_ratings(600))
    serial = sql("SELECT sum(predict(user_id, item_id)) FROM ratings")[0][0]
    sql("SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off")
    query = "SELECT sum(predict(user_id, item_id)), sum((SELECT count(*) FROM recommend(1, n => 1))) FROM ratings"
    assert "Workers Launched: 2" in str(sql(f"EXPLAIN ANALYZE {query}"))
    assert sql(query)[0][0] == pytest.approx(serial)


@pytest.mark.parametrize(
    "settings", [{"nieghbors": 3}, {"neighbors": 0}, {"preset": "best"}, {"shrinkage": math.nan}, {"clusters": True}]
)
def test_a_wrong_setting_is_refused_before_any_work(rec, settings):
    with pytest.raises(ItemCFError, match=next(iter(settings))):
        rec.build(**settings)


def test_a_bare_build_repeats_the_last_settings(rec, sql):
    rec.load(taste_ratings())
    first = rec.build(preset="clustered", clusters=4, seed=3)
    model = sql("SELECT * FROM item_similarities ORDER BY 1, 2"), sql("SELECT * FROM item_clusters ORDER BY 1")
    assert rec.build().settings == first.settings
    assert (
        sql("SELECT * FROM item_similarities ORDER BY 1, 2"),
        sql("SELECT * FROM item_clusters ORDER BY 1"),
    ) == model
    assert rec.build(seed=1).settings["preset"] == "tuned"


def test_clusters_follow_taste_even_for_unsampled_items(rec, sql):
    rec.load(
        [(user, 100 * (user % 3) + item, 3 + item % 3) for user in range(90) for item in range(8) if (user + item) % 5]
    )
    rec.load([(user, 1000, 5) for user in (1, 4)])
    rec.build(clusters=3, cluster_sample=20)
    groups = {
        frozenset(items) for (items,) in sql("SELECT array_agg(item_id::int) FROM item_clusters GROUP BY cluster_id")
    }
    assert groups == {frozenset(range(8)), frozenset([*range(100, 108), 1000]), frozenset(range(200, 208))}


def test_a_crawler_pairs_only_its_most_rated_items(rec, sql, monkeypatch):
    monkeypatch.setattr("itemcf_db.model.crawlers.MOST_PAIRED", 3)
    rec.load([*((0, item) for item in range(6)), (1, 0), (1, 1), (1, 5)])
    rec.build(min_support=1, stored_neighbors=None)
    assert sql("SELECT * FROM item_similarities WHERE support <> 2") == []
    assert sorted(ids(rec.similar_items(0))) == [1, 5]


def test_too_many_ratings_are_refused_before_reading(rec, monkeypatch):
    monkeypatch.setattr("itemcf_db.jobs.build.MAX_RATINGS", 6)
    rec.load(S)
    with pytest.raises(ItemCFError, match="at most 6 ratings"):
        rec.build()
