"""Neighbours by titles and tags."""

import random
import uuid
from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from support import START, ids, journeys, orders, taste_ratings

from itemcf_db import Recommender
from itemcf_db.arrays import Catalogue
from itemcf_db.model import content, terms
from itemcf_db.model.executor import IN_THIS_THREAD

THIRDS = ("Lamp", "Kettle", "Blanket")
ITEMS = [
    {"item_id": item, "title": f"{THIRDS[item % 3]} no{item}", "tags": [f"third {item % 3}"]} for item in range(1, 41)
]
NEW = "INSERT INTO items VALUES (100, 'Kettle no4, in red', '{third 1}')"


@pytest.fixture
def described(rec):
    rec.load(taste_ratings())
    rec.load_items(ITEMS)
    rec.build()
    return rec


def describe(titles, tags):
    count, texts = len(titles), {"titles": pa.array(titles), "tags": pa.array(tags)}
    return terms.describe(
        Catalogue(items=np.arange(count), is_available=np.full(count, True), item_count=count, **texts)
    )


def random_catalogue(count):
    draw = random.Random(0)
    titles = [" ".join(f"w{int(draw.paretovariate(0.5))}" for _ in range(draw.randrange(5))) for _ in range(count)]
    tags = [draw.sample("abcdefgh", draw.randrange(3)) for _ in range(count)]
    parts = [
        TfidfVectorizer(analyzer=list, binary=True).fit_transform(texts).toarray()
        for texts in (map(str.split, titles), tags)
    ]
    vectors = normalize(np.hstack(parts))
    return describe(titles, tags), vectors @ vectors.T * (1 - np.eye(count))


@pytest.mark.parametrize(("work", "least_share"), [(10**8, 0.99999), (10**5, 0.9)])
def test_the_neighbours_are_those_of_the_whole_cosine_or_nearly_so_in_a_window(monkeypatch, work, least_share):
    monkeypatch.setattr(content, "WORK", work)
    described, cosines = random_catalogue(900)
    found = content.find_neighbors(described, np.ones(900), IN_THIS_THREAD)
    assert found.scores == pytest.approx(cosines[found.items, found.neighbors], abs=1e-6)
    assert found.scores.sum() >= least_share * np.sort(cosines)[:, -content.STORED :].sum()


def test_each_of_many_twins_is_somebodys_neighbour():
    twins = describe([""] * 500, [["a"]] * 500)
    assert len(set(content.find_neighbors(twins, np.ones(500), IN_THIS_THREAD).neighbors)) == 500


@pytest.mark.parametrize("has_times", [False, True])
def test_on_a_young_site_a_shared_genre_does_not_push_the_hits_out(rec, has_times):
    """Everybody has one obscure film, and some have one of five hits."""
    draw = random.Random(0)
    pairs = [(user, user) for user in range(100, 400)] + [(user, 1 + user % 5) for user in range(100, 200)]
    rec.load([(*pair, 1, START + draw.randrange(10**6) if has_times else None) for pair in pairs])
    rec.load_items([{"item_id": item, "tags": [f"genre {item % 7}"]} for item in range(100, 400)])
    rec.build()
    picks = rec.recommend(350)
    assert set(ids(picks[:5])) == {1, 2, 3, 4, 5} and {pick.source for pick in picks[5:]} == {"content"}


def test_without_content_titles_only_name_things(rec, sql):
    rec.load(taste_ratings())
    rec.build()
    before = rec.recommend(1), ids(rec.similar_items(4))
    rec.load_items(ITEMS)
    rec.build(use_content=False)
    sql(NEW)
    assert rec.refresh(auto_build=False).kind == "refresh"
    assert [row.score for row in rec.recommend(1)] == [row.score for row in before[0]]
    assert ids(rec.similar_items(4)) == before[1] and not rec.similar_items(100)
    assert any(third in cluster.name for cluster in rec.clusters() for third in ("Lamp", "third"))


def test_sold_items_do_not_crowd_the_others_out(rec, sql):
    rec.load(taste_ratings())
    sql("INSERT INTO items SELECT n, 'Oak chair', '{chairs}', false FROM generate_series(100, 199) n")
    sql("INSERT INTO items SELECT n, 'Pine stool', '{chairs}', true FROM generate_series(200, 229) n")
    rec.rate(900, 150, 5)
    rec.build()
    for item in (149, 150):
        assert [row.item_id >= 200 for row in rec.similar_items(item)] == [True] * 10
    sql("INSERT INTO items VALUES (300, 'Oak chair', '{chairs}')")
    rec.refresh(auto_build=False)
    for item in (150, 300):
        assert [row.item_id >= 200 for row in rec.similar_items(item)] == [True] * 10
    assert sql("SELECT item_id FROM item_content GROUP BY item_id, neighbor_id HAVING count(*) > 1") == []


@pytest.mark.parametrize("job", ["build", "refresh"])
def test_a_new_item_is_similar_listed_and_explained(described, sql, job):
    sql(NEW)
    assert described.similar_items(100) == [] and described.status().pending_changes
    done = described.build() if job == "build" else described.refresh(auto_build=False)
    assert (done.kind, done.items) == (job, 40)
    assert sql("SELECT item_id, support, source FROM similar_items(100, 1)") == [(4, 0, "content")]
    assert described.similar_items(100)[0].source == "content" and described.recommend_for([100])[0].item_id == 4
    described.rate(900, 4, 5)
    (row,) = described.recommend(900, include=[100])
    (part,) = described.explain_recommendation(900, 100)
    assert (row.source, part.kind, part.item_id, part.contribution) == (
        "content",
        "content",
        4,
        pytest.approx(row.score),
    )
    assert len(described.recommend(900, 100, max_per_cluster=1)) == len(described.clusters())


@pytest.mark.parametrize("job", ["build", "refresh"])
def test_a_new_line_of_twins_reaches_users_and_the_last_one_keeps_neighbours(described, sql, job):
    sql("INSERT INTO items SELECT n, 'Kettle, blue range ' || n, '{third 1}' FROM generate_series(100, 129) n")
    described.build() if job == "build" else described.refresh(auto_build=False)
    assert all(described.audience(item) for item in range(100, 130))
    sql("DELETE FROM items WHERE item_id > 100")
    described.refresh(auto_build=False)
    assert len(described.similar_items(100)) == 10


def test_an_edit_counts_after_a_refresh_and_stock_needs_none(described, sql):
    sql("UPDATE items SET available = false, boost = 2 WHERE item_id = 9")
    assert described.status().pending_changes == 0
    sql("UPDATE items SET title = 'Kettle no4', tags = '{third 1}' WHERE item_id = 3")
    sql("DELETE FROM items WHERE item_id = 6")
    described.refresh(auto_build=False)
    near = "SELECT neighbor_id FROM item_content WHERE item_id = %s ORDER BY similarity DESC"
    assert (sql(near, 3)[0], sql(near, 4)[0], sql(near, 6)) == ((4,), (3,), [])
    assert not {(3,), (6,)} & set(sql(near, 12))
    sql("TRUNCATE items")
    described.refresh(auto_build=False)
    assert sql("TABLE item_content") == []


def test_content_gives_way_as_ratings_arrive(described, sql):
    sql(NEW)
    described.refresh(auto_build=False)
    weight = "SELECT weight FROM item_content WHERE item_id = 4 AND neighbor_id = 100"
    ((before,),) = sql(weight)
    sql("INSERT INTO ratings SELECT user_id, 100, rating FROM ratings WHERE item_id = 7")
    ((raters,),) = sql("SELECT count(*) FROM ratings WHERE item_id = 100")
    described.refresh(auto_build=False)
    assert sql(weight)[0][0] == pytest.approx(before * 20 / (20 + raters))
    assert (described.similar_items(100)[0].item_id, described.similar_items(100)[0].source) == (7, "neighbors")


def test_content_counts_unless_both_items_are_well_rated(described, sql):
    sql(NEW)
    leads = """SELECT EXISTS (
        SELECT FROM model, _score_terms(_profile(model, NULL, _as_basket(model, ARRAY[%s], NULL), false, 'never'), 1500)
        WHERE is_content AND neighbor_id = %s)"""
    for change, counts in (
        ("INSERT INTO ratings SELECT 1000 + n, 4, 5 FROM generate_series(1, 150) n", True),
        ("INSERT INTO ratings SELECT 1000 + n, 100, 5 FROM generate_series(1, 99) n", True),
        ("INSERT INTO ratings SELECT 2000 + n, 100, 5 FROM generate_series(1, 3) n", False),
        ("DELETE FROM ratings WHERE user_id > 1097 AND item_id = 100", True),
    ):
        sql(change)
        described.refresh(auto_build=False)
        assert sql(leads, 4, 100) == sql(leads, 100, 4) == [(counts,)]


def test_titles_with_no_spaces_have_words(live):
    live.load_items([(1, "绿茶礼盒"), (2, "男士皮鞋"), (3, "コーヒー豆"), (101, "龙井绿茶"), (103, "缶コーヒー")])
    live.build()
    assert (ids(live.similar_items(101)), ids(live.similar_items(103))) == ([1], [3])


def test_the_build_gives_content_more_where_it_foretells_more(rec):
    draw, rows = random.Random(0), []
    for user in range(600):  # each keeps to one shelf, of so many that few items are taken twice
        shelf = draw.randrange(300)
        rows += [(user, 5000 + item, 1_600_000_000) for item in draw.sample(range(30), 6)]  # once all the rage
        rows += [(user, 15 * shelf + item, 1_700_000_000 + draw.randrange(10**7)) for item in draw.sample(range(15), 5)]
    rec.load(rows)
    weights = []
    for shelf_of in (lambda item: item // 15, lambda item: item % 301):
        rec.load_items({"item_id": item, "tags": f"shelf {shelf_of(item)}"} for item in range(4500))
        weights.append(rec.build().blend["content_weight"])
    assert weights[0] > weights[1] == 0.1


def test_evaluation_sees_the_items(rec):
    rec.load(
        [
            *orders(users=50),
            *({"user_id": user, "item_id": 500, "time": 1_720_000_000, "order_id": "z"} for user in range(1, 50)),
        ]
    )
    before = rec.evaluate(cutoff=datetime(2024, 6, 1), n=100).recall
    rec.load_items({"item_id": item, "tags": "staple"} for item in (*range(101, 111), 500))
    assert before < 0.5 < rec.evaluate(cutoff=datetime(2024, 6, 1), n=100).recall


def test_finding_items(rec):
    rec.load([(user, item) for item in (3, 7) for user in range(item)])
    titles = ["Toy Story 2 (1999)", "Toy Story (1995)", "A Story of Toys", "Matrix, The (1999)", "Amélie", "100% 'odd'"]
    titles += ["", "The Matrix Reloaded", "Мир", "Łódź", "千と千尋の神隠し", "x" * 5000]
    titles += ["Ann's Straße", "Bob\u2019s Œuvre", "\uff21\uff22\uff23", "Levi's™, Don't Go"]
    rec.load_items(list(enumerate(titles, 1)))
    rec.build()
    for text, expected in {
        "toy story": [2, 1, 3],
        "the matrix": [4, 8],
        "мир": [9],
        "lodz": [10],
        "神隠し": [11],
        "x" * 200: [12],
        "matr rel": [8],
        "a:b & !c\\": [],
        "100\u2019odd": [6],
        "AMELIE": [5],
        "anns strasse": [13],
        "ann": [13],
        "bob's oeuvre": [14],
        "abc": [15],
        "Levi's dont": [16],
        "story": [3, 2, 1],
        "2": [2, 1],
        "7": [7],
        "% 'odd": [6],
        "_": [],
        "": [],
    }.items():
        assert ids(rec.find_items(text)) == expected, text


def test_a_whole_title_is_found_among_very_many_matches(rec):
    rec.load_items([*((item, f"Lamp number {item}") for item in range(1, 6000)), (6000, "Lamp")])
    assert ids(rec.find_items("lamp", 2)) == [6000, 1]


@pytest.mark.parametrize("spelt", [int, str, lambda number: uuid.UUID(int=number)])
def test_a_build_writes_only_the_rows_that_changed_and_ends_as_a_first_one(rec, url, sql, spelt):
    rows = [(user, spelt(item), value, time) for user, item, value, time in journeys(users=100)]
    titles = [(spelt(item), f"word{item % 7} word{item % 11}") for item in range(1, 70)]
    tables = ("similarity_lists", "weight_lists", "next_lists", "content_lists", "item_stats", "user_stats")

    def versions():
        return {
            row for table in (*tables, "item_clusters") for row in sql(f"SELECT xmin::text, ctid::text FROM {table}")
        }

    rec.load(rows[:-1])
    rec.load_items(titles)
    rec.build()
    first = versions()
    rec.build()
    assert versions() == first
    sql("DELETE FROM items WHERE title = 'word0 word8'")
    rec.load(rows[-1:])
    rec.build()
    assert first & versions() and first - versions()
    with Recommender(url, f"{rec.schema}_new") as new:
        new.load(rows)
        new.load_items([row for row in titles if row[1] != "word0 word8"])
        new.build()
    for table in tables:
        assert sql(f"SELECT t::text FROM {table} t ORDER BY 1") == sql(
            f"SELECT t::text FROM {new.schema}.{table} t ORDER BY 1"
        )
    assert sql("TABLE item_clusters ORDER BY 1") == sql("SELECT item_id, in_cluster FROM item_stats ORDER BY 1")
