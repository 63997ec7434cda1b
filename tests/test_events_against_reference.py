"""Counting, repeats and baskets in SQL equal the plain loops."""

import numpy as np
import pytest
import reference_events as reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Reference
from support import START, as_ratings, orders

from itemcf_db.model import repeats

KINDS = st.sampled_from([*reference.WEIGHTS, "purchase", "purchase"])
TIMES = st.one_of(st.none(), st.integers(1, 6))


def events_of(users, items, **sizes):
    owners = st.one_of(
        st.tuples(users, st.sampled_from([None, "a", "b"])), st.tuples(st.none(), st.sampled_from("ghi"))
    )
    rows = st.tuples(owners, items, KINDS, st.sampled_from([1, 1, 1, 3, 0.5, 0, -1]), TIMES)
    return st.lists(rows.map(lambda row: (row[0][0], *row[1:], row[0][1])), **sizes)


def insert(sql, events):
    sql(
        """INSERT INTO events SELECT u, i, k, a, to_timestamp(%s + t), b
           FROM unnest(%s::int[], %s::int[], %s::text[], %s::float8[], %s::int[], %s::text[]) e(u, i, k, a, t, b)""",
        START,
        *(
            [float(v) for v in column] if at == 3 else list(column)
            for at, column in enumerate(zip(*events, strict=True))
        ),
    )


def stored(sql):
    return sql(
        f"SELECT user_id, item_id, kind, amount, extract(epoch FROM happened_at)::int - {START}, basket_id FROM events"
    )


def pairs(sql, relation="ratings"):
    return {row[:2]: row[2] for row in sql(f"SELECT * FROM {relation}")}


def test_ratings_are_the_count_of_the_events_after_any_write(rec, sql):
    rec.init()

    @settings(max_examples=40)
    @given(events_of(st.integers(1, 2), st.integers(1, 2), min_size=1, max_size=14), KINDS)
    def check(events, kind):
        sql("TRUNCATE events")
        insert(sql, events)
        for write in (
            "SELECT",
            f"UPDATE events SET kind = '{kind}' WHERE amount = 3",
            "UPDATE events SET item_id = 3 WHERE kind = 'cart'",
            "DELETE FROM events WHERE amount <> 1",
        ):
            sql(write)
            assert pairs(sql) == pytest.approx(reference.ratings(stored(sql)))

    check()


def test_a_further_positive_event_never_weakens_a_pair(rec, sql):
    rec.init()

    @settings(max_examples=60)
    @given(events_of(st.just(1), st.just(1), max_size=6), st.sampled_from(["view", "cart", "purchase", "like"]), TIMES)
    def check(events, kind, time):
        sql("DELETE FROM events")
        insert(sql, [*events, (1, 1, "impression", 1, None, None)])
        before = pairs(sql)[1, 1]
        insert(sql, [(1, 1, kind, 1, time, None)])
        assert pairs(sql)[1, 1] >= before

    check()


def test_repeats_and_baskets_after_a_build_and_a_refresh(rec, sql):
    rec.init()
    events = events_of(st.integers(1, 4), st.integers(1, 6), min_size=25, max_size=50)

    @settings(max_examples=12)
    @given(events, events_of(st.integers(3, 5), st.integers(5, 8), min_size=1, max_size=6))
    def check(first, later):
        first = [*first, (1, 1, "purchase", 1, 1, None)]
        sql("TRUNCATE events, model")
        insert(sql, first)
        built = rec.build(use_time=False)
        assert pairs(sql, "item_companions") == pytest.approx(reference.companions(first), abs=1e-6)
        plain = Reference(reference.ratings(first), built.settings)
        for user, history in plain.by_user.items():
            own = {item for buyer, item, *_ in reference.purchases(first) if buyer == user and history[item] > 0}
            listed = rec.recommend(user, 100, repeats="only")
            assert {row.item_id for row in listed} == own
            for row in listed:
                parts = rec.explain_recommendation(user, row.item_id)
                assert sum(part.contribution for part in parts) == pytest.approx(row.score)
                expected = reference.again(first, user, row.item_id, plain.preference(history[row.item_id]), 12)
                assert [part.contribution for part in parts if part.kind == "again"] == pytest.approx([expected])

        insert(sql, later)
        rec.refresh(auto_build=False)
        assert pairs(sql, "item_companions") == pytest.approx(reference.companions(first + later), abs=1e-6)
        for item, reorders in sql("SELECT item_id, reorders FROM item_stats"):
            assert reorders == pytest.approx(reference.reorders(first + later, item))

    check()


def test_the_rehearsal_scores_repeats_as_sql_does(rec, sql):
    rows = [(row["user_id"], row["item_id"], 1, row["time"]) for row in orders(users=30)]
    rec.load(orders(users=30))
    rec.build()
    sql("UPDATE model SET again_weight = 1, again_half_life = 4")
    likes = as_ratings(sql("SELECT user_id, item_id, _preference(m, rating) FROM ratings, model m"))
    purchases = as_ratings(rows)
    scores = repeats.again(purchases, likes, 4).toarray() * repeats.reorders(purchases)
    for user, item in zip(likes.users.tolist()[:60], likes.items.tolist(), strict=False):
        (part,) = (part for part in rec.explain_recommendation(user, item) if part.kind == "again")
        assert part.contribution == pytest.approx(scores[user, item], rel=1e-5)


def test_a_pair_that_was_bought_again_is_rehearsed_as_it_stood():
    ratings = as_ratings([(0, 0, 4, 30), (0, 1, 1, 25), (1, 0, 1, 5)])
    purchases = as_ratings([(0, 0, 1, 3), (0, 0, 1, 30), (0, 0, 1, 8), (0, 0, 1, 21), (0, 1, 1, 25), (1, 0, 1, 5)])
    then = repeats.as_of(ratings, purchases, cut=20)
    assert np.array_equal([then.values, then.times], [[2, 1, 1], [8, 25, 5]])


def test_a_large_basket_counts_for_less(rec, sql):
    wholesale = [(None, item, "purchase", 1, 1, basket) for basket in "ab" for item in range(1, 51)]
    events = [*wholesale, (1, 1, "purchase", 1, 1, "c"), (1, 51, "purchase", 1, 1, "c")]
    rec.init()
    insert(sql, events)
    rec.build()
    assert pairs(sql, "item_companions") == pytest.approx(reference.companions(events))
