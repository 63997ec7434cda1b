"""Accuracy on public data. docs/benchmarks.md says where it comes from and how it is split."""

import csv
from statistics import mean

import pytest

from benchmarks import catalogue, events, future, public


def lines_of(path):
    return path.read_text().splitlines(keepends=True)


@pytest.mark.parametrize(
    ("source", "ratings", "items", "title"),
    [
        ("ml-100k", 100_000, 1682, "Toy Story (1995)"),
        ("ml-1m", 1_000_209, 3883, "Misérables, Les (1995)"),
        ("ml-latest-small", 100_004, 9125, "Misérables, Les (1995)"),
        ("lastfm", 92_834, 17_632, "Björk"),
        ("movietweetings", 100_000, 10_506, "Fantômas - À l'ombre de la guillotine (1913)"),
        ("book-crossing", 39_268, 0, None),
    ],
)
def test_files_load_with_no_flags(rec, sql, data, source, ratings, items, title):
    assert rec.load(data / source).rows == ratings
    if items:
        assert rec.load_items(data / source).rows == items
        assert sql("SELECT count(*) FROM items WHERE title = %s", title) == [(1,)]


def test_lenskits_expected_predictions(rec, data):
    rec.load(data / "ml-latest-small")
    rec.build(preset="classic", centering="item", estimator="offset", stored_neighbors=None)
    expected = list(csv.DictReader(lines_of(data / "ml-latest-small/lenskit-predictions.csv")))
    found = rec.predict_many([(row["user_id"], row["item_id"]) for row in expected])
    gaps = [abs(p.rating - min(max(float(row["prediction"]), 0.5), 5)) for p, row in zip(found, expected, strict=True)]
    assert sum(gap < 0.001 for gap in gaps) >= 1280


def test_movielens_100k(rec, sql, data, tmp_path):
    rec.load(data / "ml-100k")
    rec.build()
    assert sql("SELECT count(*) FROM item_clusters WHERE cluster_id = 0")[0][0] <= 1682 / 4
    lines, folds = lines_of(data / "ml-100k/u.data"), []
    for start in range(0, 100_000, 20_000):
        (tmp_path / "test").write_text("".join(lines[start : start + 20_000]))
        folds.append(rec.evaluate(test="test"))
    assert mean(fold.rmse for fold in folds) <= 0.910
    assert mean(fold.ndcg for fold in folds) >= 0.395
    assert rec.evaluate(test="test", n=0, preset="classic").rmse <= 0.95
    assert rec.evaluate(test="test", n=0, preset="clustered").rmse <= 1.02


def test_lastfm(rec, data, tmp_path):
    header, *lines = lines_of(data / "lastfm/user_artists.dat")
    (tmp_path / "test").write_text("".join([header, *lines[4::5]]))
    rec.load(data / "lastfm")
    assert rec.evaluate(test="test", feedback="implicit").ndcg >= 0.225


@pytest.mark.parametrize(("name", "least"), [("movietweetings", 0.130), ("online-retail", 0.115)])
def test_the_future(rec, data, name, least):
    train, _, wanted = future.split_by_time(public.events(data, name))
    rec.load(train)
    rec.build()
    assert future.score(rec, wanted) >= least


def test_the_next_item(rec, data):
    train, late, wanted = future.split_by_user(public.events(data, "amazon-beauty"))
    rec.load(train)
    rec.build()
    rec.load(late)
    assert future.score(rec, wanted) >= 0.055


@pytest.mark.parametrize("source", ["online-retail/orders.csv.gz", "retailrocket/events.csv", "lastfm"])
def test_raw_logs_give_personal_lists_with_no_flags(rec, sql, data, source):
    assert rec.load(data / source).table == "events"
    rec.build()
    listed = "SELECT avg((source = 'neighbors')::int) FROM user_stats, recommend(user_id) WHERE user_id %% %s = 0"
    assert sql(listed, 5)[0][0] > 0.9
    if source.startswith("online-retail"):
        assert {row.item_id for row in rec.bought_together(["22697"], 2)} == {"22698", "22699"}


def test_buying_again(rec, data):
    train, wanted = events.split_for_repeats(public.events(data, "online-retail"))
    rec.load(train)
    rec.build()
    assert future.score(rec, wanted, repeats="allow") >= 0.345


def test_weighted_kinds_predict_purchases_better(rec, url, data):
    train, wanted = events.split_purchases(data, with_their_views=False)
    rec.load(train)
    rec.build()
    weighted = future.score(rec, wanted)
    events.weigh_kinds_alike(rec, url)
    rec.build()
    assert weighted > future.score(rec, wanted)


def test_new_items(rec, data):
    train, new, wanted = catalogue.split_new_items(data)
    rec.load(train)
    rec.load_items(data / "amazon-beauty/items.csv")
    rec.build()
    assert future.score(rec, dict(list(wanted.items())[::3]), include=new) >= 0.075


def test_every_film_has_similar_items_and_most_keep_their_cluster(rec, sql, data):
    rec.load(data / "ml-latest-small")
    rec.load_items(data / "ml-latest-small")
    rec.build()
    assert (
        sql("SELECT title FROM items WHERE tags <> '{}' AND NOT EXISTS (SELECT FROM similar_items(item_id, 1))") == []
    )
    before = sql("TABLE item_clusters")
    rec.load([(9000 + number % 2, item, 4) for number, (item, _) in enumerate(before[::400][:20])])
    rec.build()
    assert len({*before} & {*sql("TABLE item_clusters")}) >= 0.9 * len(before)
