"""Lists that know what time it is."""

import random
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from support import START, ids, journeys, seasons, taste_ratings

from itemcf_db import ItemCFError
from itemcf_db.store.ratings import changes

PARTS = ("next_weight", "lift_weight", "trend_weight")
SPRING = set(range(101, 111))


def some_lists(rec):
    return rec.recommend_many([*range(1, 15), 99999], n=30), rec.recommend_for([1, 4], in_order=True)


@pytest.fixture
def series(rec):
    rec.load(journeys())
    rec.build()
    return rec


@pytest.fixture
def shop(rec):
    rec.load(seasons())
    rec.build()
    return rec


def test_the_newest_item_counts_most_at_commit(series):
    for item in (10, 40, 25):
        series.rate(5000, item)
        assert series.recommend(5000)[0].item_id == item + 1


def test_a_session_is_as_a_user_who_took_the_same_steps(series):
    for item in (10, 40):
        series.rate(5000, item)
    assert series.recommend_for([10, 40], in_order=True) == series.recommend(5000)
    assert (
        ids(series.recommend_for([40, 10], 1, in_order=True))
        == ids(series.recommend_for([10, 40, 10], 1, in_order=True))
        == [11]
    )
    assert series.recommend_for([10, 40]) == series.recommend_for([40, 10])
    with pytest.raises(ItemCFError, match="no order"):
        series.recommend_for({10, 40}, in_order=True)


def test_items_with_equal_times_have_no_order(rec, sql):
    rec.load([(user, item, 1, START + 60 * user + (item > 2)) for user in range(1, 30) for item in (2, 1, 4, 3)])
    rec.build()
    weights = {row[:2]: row[2] for row in sql("SELECT * FROM item_successors")}
    assert weights[1, 2] == weights[2, 1] == weights[3, 4] == weights[4, 3] < weights[1, 3]
    assert weights[1, 3] == weights[1, 4] == weights[2, 3] == weights[2, 4] > weights[3, 1]


def test_builds_shows_the_blend_that_the_data_chose(series, sql):
    assert series.status().build.blend["next_weight"] > 0
    series.rate(1, 500)
    assert [(series.refresh(auto_build=False).blend,)] * 2 == sql("SELECT blend FROM builds")


def test_lists_leave_last_seasons_goods(shop):
    with_time = [row.item_id for rows in shop.recommend_many(range(1, 40), 3).values() for row in rows]
    shop.build(use_time=False)
    without = [row.item_id for rows in shop.recommend_many(range(1, 40), 3).values() for row in rows]
    assert sum(item in SPRING for item in with_time) > 0.9 * len(with_time)
    assert sum(item in SPRING for item in without) < 0.5 * len(without)


def test_a_reader_who_was_away_gets_no_old_news(rec):
    """Article n comes out at hour n, odd or even in topic, and is read for two days. Half of the readers come once."""
    draw, rows, regulars = random.Random(0), [], range(600)
    for visit in range(12_000):
        user, hour = draw.choice([draw.choice(regulars), 600 + visit]), draw.uniform(48, 600)
        fresh = [article for article in range(int(hour) - 47, int(hour) + 1) if article % 2 == user % 2]
        rows += [(user, article, 1, START + 3600 * hour + 60 * at) for at, article in enumerate(draw.sample(fresh, 3))]
    rec.load(rows)
    rec.build()
    away = {*regulars} - {user for user, _, _, time in rows if time > START + 3600 * 480}
    listed = [item for picks in rec.recommend_many(away, n=3).values() for item in ids(picks)]
    assert len(listed) > 100 and sum(article > 500 for article in listed) > 0.8 * len(listed)


def test_a_stranger_gets_what_is_popular_now(shop):
    assert ids(shop.recommend(99999)) == ids(shop.trending())
    assert ({*ids(shop.trending())}, {row.source for row in shop.trending()}) == (SPRING, {"popular"})
    shop.build(use_time=False)
    assert not {*ids(shop.trending())} & SPRING


def test_trending_takes_the_filters(shop, sql):
    first, second, third = ids(shop.trending(3))
    shop.load_items([{"item_id": first, "available": False}, {"item_id": third, "tags": ["x"], "available": True}])
    assert ids(shop.trending(1)) == [second]
    assert (
        ids(shop.trending(1, exclude=[second]))
        == ids(shop.trending(tags=["x"]))
        == ids(shop.trending(include=[third]))
        == [third]
    )
    assert (
        len(shop.trending(100, max_per_cluster=1))
        == sql("SELECT count(DISTINCT cluster_id) FROM item_clusters WHERE item_id <> %s", first)[0][0]
    )
    with pytest.raises(ItemCFError, match="no filter 'fill'"):
        shop.trending(fill=False)


def test_a_blended_list_is_the_whole_ranking_filtered_and_cut(shop, sql):
    sql("UPDATE model SET trend_weight = 3; DELETE FROM next_lists; DELETE FROM weight_lists WHERE item_id % 2 = 0")
    cluster, sources = dict(sql("SELECT * FROM item_clusters")), set()
    for user in range(1, 12):
        whole = shop.recommend(user, 100)
        everything = ids(whole)
        varied = [i for at, i in enumerate(everything) if [cluster[j] for j in everything[:at]].count(cluster[i]) < 2]
        assert [row.score for row in whole] == sorted((row.score for row in whole), reverse=True)
        for n in (1, 4, 15):
            assert shop.recommend(user, n) == whole[:n]
            assert ids(shop.recommend(user, n, max_per_cluster=2)) == varied[:n]
        sources |= {(a.source, b.source) for a, b in pairwise(whole)}
    assert ("popular", "neighbors") in sources


def test_an_explanation_names_each_part(series, sql):
    sql("UPDATE model SET lift_weight = 1, trend_weight = 1")
    pick = series.recommend(1)[0]
    parts = series.explain_recommendation(1, pick.item_id)
    assert {part.kind for part in parts} == {"neighbor", "next", "lift", "trend"}
    assert sum(part.contribution for part in parts) == pytest.approx(pick.score)


@pytest.mark.parametrize("time", [None, START])
def test_no_times_or_equal_ones_give_the_lists_that_ignore_time(rec, sql, time):
    rec.load([(user, item, rating, time) for user, item, rating in taste_ratings(400)])
    assert [rec.build().blend[part] for part in PARTS] == [0, 0, 0]
    found = some_lists(rec)
    rec.build(use_time=False)
    assert some_lists(rec) == found
    assert ids(rec.trending(40)) == [i for (i,) in sql("SELECT item_id FROM item_stats ORDER BY popularity DESC, 1")]


def test_use_time_false_is_as_having_no_times(shop, sql):
    shop.build(use_time=False)
    found = some_lists(shop)
    sql("UPDATE ratings SET rated_at = NULL")
    shop.build(use_time=True)
    assert some_lists(shop) == found


def test_times_that_mean_nothing_do_no_harm(rec):
    draw = random.Random(0)
    rec.load([(user, item, rating, START + draw.randrange(10**7)) for user, item, rating in taste_ratings(1500, 90)])
    assert rec.evaluate().ndcg >= 0.97 * rec.evaluate(use_time=False).ndcg


@pytest.mark.parametrize("job", ["refresh", "build"])
def test_a_history_with_no_times_gives_way_to_live_writes_by_degrees(rec, sql, job):
    rec.load([(user, item) for user, item, _ in taste_ratings(2000)])
    rec.build()
    before = ids(rec.recommend(5, 5))
    rec.rate(1, 500)
    assert getattr(rec, job)().kind == job
    assert (ids(rec.recommend(5, 5)), 500 in ids(rec.trending(20))) == (before, False)
    sql("INSERT INTO ratings SELECT n, 500, 1, clock_timestamp() FROM generate_series(2, 200) n")
    assert getattr(rec, job)().kind == job
    assert ids(rec.trending(1)) == [500]


@pytest.mark.parametrize("time", [None, datetime(2099, 1, 1, tzinfo=UTC)])
def test_one_new_rating_or_a_stray_date_changes_little(shop, time):
    before = ids(shop.trending(5))
    shop.rate(5000, 1, rated_at=time)
    for job in (lambda: shop.refresh(auto_build=False), shop.build):
        job()
        assert {*ids(shop.trending())} == SPRING and ids(shop.trending(1))[0] in before


def test_a_stray_date_is_not_the_newest_for_ever(series, sql):
    series.rate(5000, 10, rated_at=datetime(2099, 1, 1))
    series.rate(5000, 40)
    assert series.recommend(5000)[0].item_id == 41
    series.build()
    sql("INSERT INTO ratings SELECT n, 500, 1, clock_timestamp() FROM generate_series(1, 300) n")
    series.refresh(auto_build=False)
    assert ids(series.trending(1)) == [500]


@pytest.mark.parametrize("refresh_share", [0.03, 1])
def test_an_item_that_takes_off_is_trending_after_a_refresh_until_its_ratings_go(rec, sql, refresh_share):
    rec.load(seasons())
    rec.build(refresh_share=refresh_share)
    sql("INSERT INTO ratings SELECT n, 1, 1, clock_timestamp() FROM generate_series(5000, 5080) n")
    done = rec.refresh(auto_build=False)
    assert (done.kind, done.recomputed_items, ids(rec.trending(1))) == ("refresh", refresh_share < 1, [1])
    sql("DELETE FROM ratings WHERE user_id >= 5000")
    rec.refresh(auto_build=False)
    assert {*ids(rec.trending())} == SPRING


def test_rating_one_item_over_and_over_counts_once(rec):
    rec.load(seasons())
    rec.build(refresh_share=1)
    for _ in range(5):
        for _ in range(15):
            rec.rate(5000, 1)
        rec.refresh(auto_build=False)
    assert {*ids(rec.trending())} == SPRING


def test_a_crawlers_burst_starts_no_trend(shop, sql):
    sql("INSERT INTO ratings SELECT 5000, n, 1, clock_timestamp() FROM generate_series(1, 9000) n")
    for job in (lambda: shop.refresh(auto_build=False), shop.build):
        job()
        assert {*ids(shop.trending())} == SPRING


def test_many_refreshes_end_near_a_full_build(rec):
    rows = sorted(seasons(), key=lambda row: row[3])
    start = len(rows) * 9 // 10
    rec.load(rows[:start])
    half_life = rec.build().blend["half_life"]
    for first in range(start, len(rows), 25):
        rec.load(rows[first : first + 25])
        rec.refresh(auto_build=False)
    weights = [(item, 0.5 ** (age / half_life)) for age, (_, item, _, _) in enumerate(reversed(rows))]
    total = sum(weight for _, weight in weights)
    for row in rec.trending():
        assert row.score == pytest.approx(sum(w for item, w in weights if item == row.item_id) / total, abs=0.015)


def test_a_refresh_builds_before_the_clock_could_overflow(rec, sql):
    rec.load(journeys(users=3))
    rec.build()
    sql("INSERT INTO ratings SELECT 100 + n, 1 + n % 7, 1, clock_timestamp() FROM generate_series(1, 20000) n")
    assert "grown many times over" in rec.refresh(auto_build=False).reason


@pytest.mark.parametrize("blend", [(1, 0), (0.5, 3), (0, 0.5)])
def test_sparing_look_ups_changes_no_list(rec, sql, monkeypatch, blend):
    monkeypatch.setattr("itemcf_db.model.trend.STANDOUTS", 3)
    draw = random.Random(0)
    rec.load([(u, i, r, START + draw.randrange(1000 * i, 10**5 + 2000 * i)) for u, i, r in taste_ratings(300, 150, 20)])
    rec.build()
    sql("UPDATE model SET lift_weight = %s, trend_weight = %s", *blend)
    spared = [rec.recommend_many(range(1, 60), n) for n in (1, 5)]
    sql("DELETE FROM standouts")
    assert [rec.recommend_many(range(1, 60), n) for n in (1, 5)] == spared


def test_one_rating_after_a_large_batch_with_one_time_starts_no_trend(shop, sql):
    for _ in range(2):  # the second half of a day's rows comes in a later refresh
        sql("""INSERT INTO ratings SELECT (SELECT max(user_id) FROM ratings) + n, 101 + n % 10, 1, current_date
               FROM generate_series(1, 2500) n""")
        shop.refresh(auto_build=False)
    shop.rate(99999, 3)
    shop.refresh(auto_build=False)
    assert {*ids(shop.trending())} == SPRING


def test_a_rating_some_hours_ahead_does_not_stop_the_clock(shop, sql):
    sql("INSERT INTO ratings VALUES (5000, 1, 1, now() + interval '9 hours')")
    shop.refresh(auto_build=False)
    for item, count in ((500, 900), (501, 600)):
        sql("INSERT INTO ratings SELECT 6000 + n, %s, 1, clock_timestamp() FROM generate_series(1, %s) n", item, count)
        shop.refresh(auto_build=False)
    assert ids(shop.trending(1)) == [501]


def test_one_accounts_burst_below_the_crawlers_limit_starts_no_trend(rec, sql):
    draw = random.Random(0)
    rec.load([(draw.randrange(5000), n // 100 + draw.randrange(8), 1, START + n) for n in range(25_000)])
    rec.build()
    latest = {*ids(rec.trending(20))}
    sql("INSERT INTO ratings SELECT 9999, 5000 + n, 1, clock_timestamp() FROM generate_series(1, 900) n")
    for job in (lambda: rec.refresh(auto_build=False), rec.build):
        job()
        assert {*ids(rec.trending(5))} <= latest


def test_a_build_keeps_a_trend_that_began_after_a_steady_past(rec, sql):
    draw = random.Random(0)
    rec.load([(user, item, 1, START + draw.randrange(10**7)) for user, item, _ in taste_ratings(3000, 100)])
    sql("INSERT INTO ratings SELECT n, 500, 1, clock_timestamp() FROM generate_series(1, 100) n")
    rec.build()
    assert ids(rec.trending(1)) == [500]


@pytest.mark.parametrize("seed", range(5))
def test_few_ratings_in_no_real_order_keep_a_long_memory(rec, seed):
    draw = random.Random(seed)
    rec.load([(user, int(draw.paretovariate(0.4)), 1, START + draw.randrange(10**6)) for user in range(300)])
    blend = rec.build().blend
    assert blend["half_life"] >= 75


def test_a_few_users_who_take_one_path_are_enough(rec):
    rec.load(journeys(users=30, steps=4, items=10))
    rec.build()
    assert rec.recommend_for([2, 7], in_order=True)[0].item_id == 8


@pytest.mark.parametrize("job", ["build", "refresh"])
def test_a_write_during_a_job_counts_once(rec, sql, monkeypatch, job):
    rec.load(seasons())
    rec.build(refresh_share=1)
    sql("INSERT INTO ratings VALUES (9000, 101)")
    read_log = changes.read

    def write_after_reading(*arguments, **options):
        pending = read_log(*arguments, **options)
        monkeypatch.undo()
        sql("DELETE FROM ratings WHERE user_id = 9000")
        sql("INSERT INTO ratings SELECT n, 102 FROM generate_series(9000, 9020) n")
        sql("DELETE FROM ratings WHERE item_id = 103 AND user_id < 100")
        return pending

    monkeypatch.setattr(changes, "read", write_after_reading)
    rec.build() if job == "build" else rec.refresh(auto_build=False)
    assert rec.refresh(auto_build=False).recomputed_items == 0
    counted = """
        SELECT s.trend, (SELECT sum(c.weights[(SELECT count(*) + 1 FROM unnest(c.ends) e
                                               WHERE e < extract(epoch FROM r.rated_at - '2000-01-01 UTC') * 1e6)])
                         FROM ratings r, clock c WHERE r.item_id = s.item_id)
        FROM item_stats s WHERE item_id > 100"""
    stored, expected = zip(*sql(counted), strict=True)
    assert stored == pytest.approx(expected)
