"""SQL's answers equal the plain loops."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Reference
from support import taste_ratings

from itemcf_db.model import weights
from itemcf_db.model.executor import Executor
from itemcf_db.model.kernels import layout

USERS, ITEMS = range(1, 8), range(1, 8)
RATINGS = st.dictionaries(
    st.tuples(st.sampled_from(USERS), st.sampled_from(ITEMS)), st.sampled_from([0, 1, 2, 2.5, 3, 4.1, 5]), min_size=12
)
VARIATIONS = st.fixed_dictionaries(
    {},
    optional={
        "centering": st.sampled_from(["none", "user", "item", "baseline"]),
        "norms": st.just("corated"),
        "shrinkage": st.sampled_from([0, 3]),
        "min_support": st.integers(1, 3),
        "stored_neighbors": st.sampled_from([1, 3, None]),
        "neighbors": st.sampled_from([1, 2, None]),
        "damping": st.sampled_from([0, 0.5]),
        "clusters": st.integers(1, 9),
    },
)


def build(rec, sql, ratings, **options):
    rec.init()
    sql("TRUNCATE ratings")
    sql("INSERT INTO ratings SELECT * FROM unnest(%s::int[], %s::int[], %s::float8[])", *columns(ratings))
    used = rec.build(**options).settings
    return Reference(ratings, used, dict(sql("SELECT * FROM item_clusters")))


def columns(ratings):
    return [user for user, _ in ratings], [item for _, item in ratings], list(map(float, ratings.values()))


def assert_similarities(rec, reference, tolerance=1e-6):
    for item in reference.by_item:
        found, expected = rec.similar_items(item, n=1000), reference.neighbors(item)
        assert {row.item_id: row.similarity for row in found} == pytest.approx(expected, abs=tolerance)
        assert all(row.support == len(reference.common(item, row.item_id)) for row in found)


def assert_lists(rec, sql, reference):
    expected = reference.weights()
    flat = {(source, target): weight for source, row in expected.items() for target, weight in row.items()}
    assert {row[:2]: row[2] for row in sql("SELECT * FROM item_weights")} == pytest.approx(flat, abs=1e-6)
    for user, found in rec.recommend_many(reference.by_user, n=1000, fill=False).items():
        scores = reference.scores(reference.by_user[user], expected)
        assert {row.item_id: row.score for row in found} == pytest.approx(scores, abs=1e-6)
        assert found == sorted(found, key=lambda row: (-row.score, row.item_id))


@pytest.mark.parametrize("estimator", ["offset", "average", "regression"])
@pytest.mark.parametrize("preset", ["tuned", "clustered", "classic"])
def test_predictions(rec, sql, preset, estimator):
    @settings(max_examples=15)
    @given(RATINGS, VARIATIONS)
    def check(ratings, variation):
        reference = build(rec, sql, ratings, preset=preset, estimator=estimator, feedback="explicit", **variation)
        assert_similarities(rec, reference)
        pairs = [(user, item) for user in (*USERS, 99) for item in (*ITEMS, 99)]
        for (user, item), found in zip(pairs, rec.predict_many(pairs), strict=True):
            rating, voters = reference.predict(reference.by_user.get(user, {}), item)
            assert (found.rating, found.neighbors) == (pytest.approx(rating, abs=1e-4), voters)
            assert found.source == ("neighbors" if voters else "baseline")
        for user, item in pairs[::7]:
            explained = sum(part.contribution for part in rec.explain_prediction(user, item))
            assert explained == pytest.approx(rec.predict(user, item).rating)

    check()


@pytest.mark.parametrize("feedback", ["explicit", "implicit"])
def test_lists(rec, sql, feedback):
    @settings(max_examples=25)
    @given(RATINGS, st.sampled_from([2, 80]), st.sampled_from([2, 50]), st.integers(1, 2), st.sampled_from([0.5, 30]))
    def check(ratings, near, stored, support, ridge):
        options = {"weight_neighbors": near, "stored_weights": stored, "min_support": support, "ridge": ridge}
        reference = build(rec, sql, ratings, feedback=feedback, **options)
        assert_similarities(rec, reference)
        assert_lists(rec, sql, reference)
        for row in rec.recommend(1):
            explained = sum(part.contribution for part in rec.explain_recommendation(1, row.item_id))
            assert explained == pytest.approx(row.score)

    check()


@pytest.mark.parametrize(("compact_from", "items"), [(0, 40), (np.inf, 40), (np.inf, 400)])
def test_the_paths_that_large_data_take(rec, sql, monkeypatch, compact_from, items):
    """Many blocks, many Gram chunks, 16-bit rows, sparse rows, and a score budget that bites."""
    blocks = Executor.blocks
    monkeypatch.setattr(Executor, "blocks", lambda self, costs: blocks(self, costs, smallest=1, largest=300))
    monkeypatch.setattr(weights, "GRAM_BUDGET", 200)
    monkeypatch.setattr(weights, "GRAM_PER_RATING", 0)
    monkeypatch.setattr(layout, "NARROW_VALUES_FROM", compact_from)
    jitter = np.random.default_rng(0)  # 32-bit values would break exact ties differently
    ratings = {(user, item): rating - jitter.random() / 2 for user, item, rating in taste_ratings(40, items)}
    options = {
        "stored_neighbors": 5,
        "weight_neighbors": 12,
        "score_budget": 100,
        "centering": "user",
        "min_support": 1,
    }
    reference = build(rec, sql, ratings, **options)
    assert_similarities(rec, reference)
    assert_lists(rec, sql, reference)
