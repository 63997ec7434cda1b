"""No writer can spoil everybody's answers."""

import pytest
from support import S, ids, taste_ratings

from itemcf_db import ItemCFError

PAIRS = [(user, item) for user in range(2, 12) for item in range(1, 41)]


@pytest.fixture
def large(rec):
    """Large enough that a refresh is no full build."""
    rec.load(taste_ratings(2000))
    rec.build()
    return rec


def predictions(rec):
    return [answer.rating for answer in rec.predict_many(PAIRS)]


@pytest.mark.parametrize("job", ["refresh", "build"])
@pytest.mark.parametrize("value", [1_700_000_000, 50, -999])
def test_a_mistyped_rating_moves_nobody_elses_predictions(large, sql, job, value):
    before = predictions(large)
    large.rate(1, 1, value)
    assert getattr(large, job)().kind == job
    assert predictions(large) == pytest.approx(before, abs=0.02)
    assert sql("SELECT rating FROM ratings WHERE user_id = 1 AND item_id = 1") == [(value,)]


def test_a_value_off_the_scale_counts_as_its_end_for_its_writer_too(live):
    def asked(value):
        live.rate(1, 1, value)
        basket = live.recommend_for({1: value, 2: 3}, rank_by="rating")
        return live.predict_many([(1, item) for item in range(2, 41)]), live.recommend(1), basket

    assert asked(1e9) == asked(5) != asked(1) == asked(-1e9)


def test_status_counts_ratings_off_the_scale_until_they_are_corrected(large):
    def seen():
        now = large.status()
        return now.scale, now.off_scale, [problem.split(",")[0] for problem in now.problems]

    before, wrong = predictions(large), ((1, 5), 1, ["1 rating is off the scale of 1 to 5"])
    large.rate(1, 1, 1_700_000_000)
    assert seen() == wrong
    for job in (large.refresh, large.build):
        job()
        assert seen() == wrong
    large.rate(1, 1, 4)
    assert seen() == ((1, 5), 0, [])
    large.refresh()
    assert seen() == ((1, 5), 0, [])
    assert predictions(large) == pytest.approx(before, abs=0.02)


def test_a_busy_account_leaves_other_users_lists_alone(large):
    before = large.recommend_many(range(2, 30), n=5)
    large.load([(9999, item, 100) for item in range(1, 2501)])
    large.refresh()
    after = large.recommend_many(range(2, 30), n=5)
    assert {row.source for rows in after.values() for row in rows} == {"neighbors"}
    assert all(len({*ids(before[user])} & {*ids(after[user])}) >= 4 for user in before)


def test_junk_that_arrives_by_refresh_adds_no_lists(large, sql):
    large.load([(user, item, 1 + item % 5) for user in (9998, 9999) for item in range(100, 2100)])
    assert large.refresh().kind == "refresh"
    assert sql("SELECT (SELECT count(*) FROM similarity_lists), count(*) FROM weight_lists") == [(40, 40)]


def test_a_refresh_picks_up_a_scale_that_many_users_change_to(large, sql):
    sql("INSERT INTO ratings SELECT n, 500, 10 FROM generate_series(1, 30) n")
    assert (large.refresh(auto_build=False).kind, large.status().scale) == ("refresh", (1, 5))
    sql("INSERT INTO ratings SELECT n, 500, 10 FROM generate_series(31, 200) n")
    assert "outside the scale" in large.refresh(auto_build=False).reason
    assert (large.status().scale, large.status().problems) == ((1, 10), [])


def test_a_scale_can_be_declared_and_changed_later(live, sql):
    live.rate(1, 500, 50)
    live.init(scale=(1, 4))
    with pytest.raises(ItemCFError, match="outside the declared scale"):
        live.rate(1, 501, 5)
    assert live.refresh(auto_build=False).kind == "build"
    assert max(predictions(live)) <= 4
    assert [(live.status().off_scale,)] == sql("SELECT count(*) FROM ratings WHERE rating > 4")
    assert live.evaluate(n=0).rmse < 2
    live.init(scale=(0, 100))
    live.rate(1, 501, 70)
    assert (live.status().scale, live.status().off_scale) == ((0, 100), 0)


def test_a_new_scale_keeps_a_followed_table_in_step(rec, sql):
    rec.init()
    sql("CREATE TABLE orders AS SELECT n AS who, 1 AS what, n AS stars FROM generate_series(4, 7) n")
    rec.follow(f"{rec.schema}.orders", user="who", item="what", rating="stars")
    rec.init(scale=(1, 5))
    sql("DELETE FROM orders WHERE stars IN (4, 7)")
    assert (sql("SELECT rating FROM ratings"), rec.status().unusable_rows) == ([(5,)], 1)


@pytest.mark.parametrize("rows", [taste_ratings(), S])
def test_settings_that_empty_the_model_are_refused(rec, sql, rows):
    rec.load(rows)
    built, weights = rec.build(), sql("SELECT * FROM item_weights")
    with pytest.raises(ItemCFError, match=r"would be empty.*goes on serving.*min_support"):
        rec.build(min_support=5000)
    assert (rec.status().build, sql("SELECT * FROM item_weights")) == (built, weights)
    assert rec.build().settings["min_support"] == 2


@pytest.mark.parametrize("emptying", ["TRUNCATE ratings", "DELETE FROM ratings"])
def test_the_model_outlasts_an_emptied_table_until_it_is_filled_again(live, sql, emptying):
    before = live.recommend_for([1])
    sql(emptying)
    with pytest.raises(ItemCFError, match="there are no ratings"):
        live.refresh(auto_build=False)
    assert live.recommend_for([1]) == before
    live.load(taste_ratings(50))
    assert live.refresh().ratings == 600


def test_forgetting_everybody_does_empty_the_model(live, sql):
    for user in range(1, 61):
        live.forget_user(user)
    live.refresh()
    assert sql("SELECT * FROM item_weights") == []
    assert 1 <= live.predict(1, 1).rating <= 5
