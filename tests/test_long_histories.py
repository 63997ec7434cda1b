"""A long history is read from its abridged row, and gives the lists that the whole of it does."""

import random

import pytest
from support import START, ids, taste_ratings

ITEMS = 3000


@pytest.fixture(params=["stars", "events"])
def heavy(request, rec, sql, monkeypatch):
    """User 0 has two thirds of the items, some at equal times and some with none."""
    monkeypatch.setattr("itemcf_db.store.model.publishing.LONG_HISTORY", 1000)
    draw = random.Random(0)
    rows = [(*row, START + draw.randrange(10**6)) for row in taste_ratings(150, ITEMS, 100)]
    times = [None, *range(START, START + 10**6, 5000)]
    rows += [(0, item, draw.randint(1, 5), draw.choice(times)) for item in draw.sample(range(1, ITEMS), 2000)]
    if request.param == "events":
        kinds = [None, "dislike", "view", "cart", "purchase", "purchase"]
        rows = [{"user": user, "item": item, "kind": kinds[stars], "time": time} for user, item, stars, time in rows]
    rec.load(rows)
    rec.build()
    sql("UPDATE model SET history_power = 0.5, next_weight = 2.5, lift_weight = 0.5, trend_weight = 9")
    return rec


@pytest.fixture
def check(heavy, connect):
    """Compares with the lists that a transaction sees which has deleted the abridged row."""
    calls = ["0, 1000", "0, basket => '{5, 6}'", "0, 30, max_per_cluster => 2", "0, repeats => 'allow'"]
    connection = connect(autocommit=False)

    def lists():
        query = "SELECT item_id, score::real, source FROM recommend({})"
        return [connection.execute(query.format(call)).fetchall() for call in calls]

    def compare(*, is_abridged):
        reader = "SELECT p.rater FROM model, _profile(model, 0, NULL, false, 'never') p"
        assert connection.execute(reader).fetchone() == (None if is_abridged else 0,)
        found = lists()
        connection.execute("DELETE FROM long_histories")
        assert found == lists() and all(found)
        connection.rollback()

    return compare


def test_an_abridged_history_gives_the_same_lists_through_changes(heavy, sql, check):
    unrate_the_best = """DELETE FROM ratings WHERE user_id = 0 AND item_id IN (
        SELECT item_id FROM ratings WHERE user_id = 0 ORDER BY rating DESC, rated_at DESC NULLS LAST LIMIT %s)"""
    assert sql("SELECT user_id, cardinality(item_ids) < 1100 FROM long_histories") == [(0, True)]
    check(is_abridged=True)

    taken = ids(heavy.recommend(0, 3))
    for item in taken:
        heavy.rate(0, item, 5)
    sql(unrate_the_best.replace("rating DESC,", "item_id = ANY (%s), rating DESC,"), taken, 35)
    assert not {*taken} & {*ids(heavy.recommend(0, 100))}
    check(is_abridged=True)

    sql(unrate_the_best, 100)
    check(is_abridged=False)
    heavy.refresh(auto_build=False)
    check(is_abridged=True)


def test_a_forgotten_history_is_neither_read_nor_kept(heavy, sql, connect):
    builder = connect(autocommit=False)
    builder.execute("SELECT FROM long_histories FOR UPDATE")
    heavy.forget_user(0)
    assert heavy.recommend(0) == heavy.recommend(None)
    builder.rollback()
    heavy.forget_user(0)
    assert sql("TABLE long_histories") == []
