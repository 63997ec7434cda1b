"""Trends, next steps and their blend in SQL equal the plain loops, and so does the builder's own twin of them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Reference
from reference_time import TimedReference
from support import START, as_ratings, journeys

from itemcf_db.arrays import SUCCESSORS, WEIGHTS
from itemcf_db.model import list_parts
from itemcf_db.model.executor import Executor
from itemcf_db.model.fit import fit
from itemcf_db.settings import Settings

BLEND = {"history_power": 0.5, "next_weight": 3, "lift_weight": 0.75, "trend_weight": 2}
EVENTS = st.dictionaries(
    st.tuples(st.integers(1, 5), st.integers(1, 16)),
    st.tuples(st.sampled_from([1, 3, 4, 5]), st.one_of(st.none(), st.integers(1, 4), st.integers(1, 60))),
    min_size=30,
)


def insert(sql, events):
    sql(
        """INSERT INTO ratings SELECT u, i, r, to_timestamp(%s + t)
           FROM unnest(%s::int[], %s::int[], %s::int[], %s::int[]) e(u, i, r, t)
           ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, rated_at = excluded.rated_at""",
        START,
        *map(list, zip(*((*pair, *event) for pair, event in events.items()), strict=True)),
    )


def references(sql, events, built):
    held = {"mean": 3, "low": 1, "high": 5, "items": {}}
    reference = Reference({pair: rating for pair, (rating, _) in events.items()}, built.settings, held=held)
    ((half_life,),) = sql("SELECT half_life FROM clock")
    return reference, TimedReference(reference, {pair: time for pair, (_, time) in events.items()}, half_life)


def stored_successors(sql):
    return {row[:2]: row[2] for row in sql("SELECT * FROM item_successors")}


def flat(successors):
    return {(item, other): weight for item, row in successors.items() for other, weight in row.items()}


@pytest.mark.parametrize("feedback", ["explicit", "implicit"])
def test_scores_and_their_explanations(rec, sql, monkeypatch, feedback):
    blocks = Executor.blocks
    monkeypatch.setattr(Executor, "blocks", lambda self, costs: blocks(self, costs, smallest=1, largest=400))
    rec.init(scale=(1, 5))

    @settings(max_examples=15)
    @given(EVENTS)
    def check(events):
        sql("TRUNCATE ratings, model")
        insert(sql, events)
        reference, timed = references(sql, events, rec.build(feedback=feedback))
        sql(f"UPDATE model SET ({', '.join(BLEND)}) = ROW{tuple(BLEND.values())}")
        weights, successors = reference.weights(), timed.successors()
        assert stored_successors(sql) == pytest.approx(flat(successors), abs=1e-7)
        if any(timed.trend.values()):
            shares = {item: timed.share(item) for item in reference.by_item}
            assert {row.item_id: row.score for row in rec.trending(100)} == pytest.approx(shares)
        for user in reference.by_user:
            found = {row.item_id: row.score for row in rec.recommend(user, 100, fill=False)}
            assert found == pytest.approx(timed.scores(user, BLEND, weights, successors), abs=1e-6)
            for row in rec.recommend(user, 100):
                parts = rec.explain_recommendation(user, row.item_id)
                assert sum(part.contribution for part in parts) == pytest.approx(row.score)

    check()


def test_a_refresh_gives_the_changed_items_exact_successors(rec, sql):
    rec.init(scale=(1, 5))

    @settings(max_examples=10)
    @given(
        EVENTS,
        st.dictionaries(
            st.tuples(st.integers(1, 7), st.integers(14, 18)), st.tuples(st.just(5), st.integers(50, 90)), min_size=1
        ),
    )
    def check(events, changes):
        sql("TRUNCATE ratings, model")
        insert(sql, events)
        built = rec.build()
        insert(sql, changes)
        rec.refresh(auto_build=False)
        changed = {item for (user, item), event in changes.items() if events.get((user, item)) != event}
        expected, found = flat(references(sql, events | changes, built)[1].successors()), stored_successors(sql)
        assert {pair: found[pair] for pair in found if changed & {*pair}} == pytest.approx(
            {pair: expected[pair] for pair in expected if changed & {*pair}}, abs=1e-7
        )

    check()


def test_the_rehearsal_adds_up_what_sql_does(rec, sql):
    rows = [(user, item, 1, time // 600 * 600) for user, item, _, time in journeys(users=80, steps=30)]
    rec.load(rows)
    rec.build(score_budget=100)
    sql("UPDATE model SET (history_power, next_weight, lift_weight, trend_weight) = (0.5, 3, 0, 0)")
    ratings = as_ratings(rows)
    lists = fit(ratings, Settings()).lists
    taste, liked = list_parts.taste(ratings, lists[WEIGHTS], 100)
    scores = taste.toarray() / np.sqrt(liked.clip(1))[:, None] + 3 * list_parts.next_steps(
        ratings, lists[SUCCESSORS], 100
    )
    for user, rows in rec.recommend_many(range(1, 20), fill=False).items():
        assert rows and [row.score for row in rows] == pytest.approx(
            [scores[user, row.item_id] for row in rows], abs=1e-5
        )
