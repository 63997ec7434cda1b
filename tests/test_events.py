"""The table of events: its kinds, how it counts, and how it lives beside `ratings`."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psycopg
import pytest
from support import eventually, ids, orders, taste_ratings, working

from itemcf_db import ItemCFError, Recommender


@pytest.fixture
def shop(rec):
    rec.load(orders())
    rec.build()
    return rec


@pytest.fixture
def is_counted(sql):
    return lambda: sql("TABLE ratings ORDER BY 1, 2") == sql("SELECT * FROM _event_pairs() ORDER BY 1, 2")


def rating(sql, user, item):
    return sql("SELECT max(rating) FROM ratings WHERE user_id = %s AND item_id = %s", user, item)[0][0]


def test_viewing_a_purchase_again_does_not_erase_it(shop):
    shop.record(900, 1)
    before = shop.recommend(900, fill=False)
    shop.record(900, 1, "view")
    after = shop.recommend(900, fill=False)
    assert before and ids(after) == ids(before) and after[0].score > before[0].score


def test_more_counts_for_more_with_diminishing_returns(shop):
    scores = []
    for user, amount in enumerate((1, 11, 21), 900):
        shop.record(user, 1, "play", amount)
        scores.append(
            sum(part.contribution for part in shop.explain_recommendation(user, 2) if part.kind == "neighbor")
        )
    assert 0 < scores[2] - scores[1] < scores[1] - scores[0]


@pytest.mark.parametrize(
    "events",
    [
        [("purchase", 0)],
        [("purchase", -2)],
        [("return", 1)],
        [("dislike", 1)],
        [("view", 5), ("purchase", 2), ("Refund", 2), ("view", 1)],
        [("purchase", 1.1), ("purchase", 2.2), ("purchase", -3.3)],
        [("play", 100), ("thumbs down", 1)],
    ],
)
def test_what_is_never_a_like(shop, events):
    for kind, amount in events:
        shop.record(900, 1, kind, amount)
    assert shop.recommend(900, fill=False, repeats="allow") == []
    assert 1 not in ids(shop.recommend(900, 100, repeats="allow"))


def test_a_return_of_nothing_is_no_dislike(shop, sql):
    shop.record(900, 1, "return", 0)
    assert rating(sql, 900, 1) == 0


def test_what_was_never_really_bought_is_not_to_be_bought_again(shop):
    shop.record(900, 1, "cart")
    shop.record(900, 1, "purchase", 0)
    assert shop.recommend(900, repeats="only") == []


def test_columns_of_the_users_own_are_no_obstacle(shop, sql):
    for table in ("events", "ratings"):
        sql(f"ALTER TABLE {table} ADD id bigint GENERATED ALWAYS AS IDENTITY, ADD note json")
    shop.load([{"user": 900, "item": 1, "quantity": 1}])
    sql("UPDATE events SET amount = 2 WHERE user_id = 900; INSERT INTO ratings (user_id, item_id) VALUES (900, 2)")
    assert (rating(sql, 900, 1), rating(sql, 900, 2), shop.refresh().changes > 0) == (2, 1, True)


def test_stars_load_beside_a_column_of_the_users_own(live, sql):
    sql("ALTER TABLE ratings ADD id bigint GENERATED ALWAYS AS IDENTITY")
    live.load([(900, 1, 4)])
    assert rating(sql, 900, 1) == 4


def test_a_part_return_or_a_later_purchase_is_still_a_like(shop, sql):
    for user, events in ((900, [("purchase", 6), ("return", 1)]), (901, [("dislike", 1), ("purchase", 1)])):
        for kind, amount in events:
            shop.record(user, 1, kind, amount)
    assert (rating(sql, 900, 1), rating(sql, 901, 1)) == pytest.approx((5, 1))


def test_an_item_that_was_only_viewed_can_be_listed_until_it_is_bought(shop):
    shop.record(900, 1)
    for kind in ("view", "AddToCart"):
        shop.record(900, 2, kind)
        assert 2 in ids(shop.recommend(900, fill=False))
    assert ids(shop.recommend(900, repeats="only")) == [1]
    shop.record(900, 2)
    assert 2 not in ids(shop.recommend(900, 100))


@pytest.mark.parametrize("beside", ["view", "ThumbsUp"])
def test_where_nothing_is_bought_a_view_uses_an_item_up(rec, beside):
    rec.load(orders(), kind="view")
    rec.record(1, 1, beside)
    rec.build()
    rec.record(900, 1, "view")
    rec.record(900, 2, "view")
    assert not {1, 2} & set(ids(rec.recommend(900, 100)))
    assert set(ids(rec.recommend(900, repeats="only"))) == {1, 2}


def test_an_unknown_kind_counts_and_is_named_until_it_has_a_weight(shop, sql):
    sql("INSERT INTO events (user_id, item_id, kind) VALUES (900, 1, 'sniffed')")
    (problem,) = shop.status().problems
    assert "'sniffed'" in problem and rating(sql, 900, 1) == 0.1
    sql("UPDATE event_kinds SET weight = 3 WHERE kind = 'sniffed'")
    assert (shop.status().problems, rating(sql, 900, 1)) == ([], 3)
    assert ids(shop.recommend(900, repeats="only")) == [1]
    assert "edited kind" in shop.refresh(auto_build=False).reason
    for removal in ("DELETE FROM event_kinds WHERE kind = 'sniffed'", "TRUNCATE event_kinds"):
        with pytest.raises(psycopg.errors.ForeignKeyViolation, match="set its weight to 0"):
            sql(removal)


def test_an_edit_reaches_a_kinds_other_spellings(shop, sql):
    shop.record(900, 1, "VIEW")
    sql("UPDATE event_kinds SET weight = 0.3 WHERE kind = 'view'")
    shop.record(900, 2, "View")
    assert (rating(sql, 900, 1), rating(sql, 900, 2)) == (0.3, 0.3)


def test_an_old_snapshot_does_not_count_deleted_events_for_good(shop, sql, connect, is_counted):
    shop.record(900, 1, amount=50)
    writer = connect()
    writer.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    shop.forget_user(900)
    writer.execute("INSERT INTO events VALUES (900, 1); COMMIT")
    shop.refresh()
    assert is_counted() and rating(sql, 900, 1) == 1


def test_a_schema_that_follows_anothers_events_forgets_with_it(shop, url):
    with Recommender(url, f"{shop.schema}_copy") as copy:
        copy.follow(f"{shop.schema}.events")
        shop.forget_user(1)
        assert copy.status().users == 299


def test_copy_counts_at_commit_in_batches(rec, connect, is_counted):
    rec.init()
    with connect().cursor().copy("COPY events FROM STDIN") as copy:
        for number in range(61_000):
            copy.write_row((number % 5000, number % 7, "view", 1, None, None))
    assert is_counted() and rec.status().ratings == 35_000


def test_a_write_to_ratings_is_passed_on_to_events(shop, sql, is_counted):
    shop.record(900, 1, "view")
    for value, expected in ((1, 1.1), (1, 2.1), (25, 25.1), (7, 7.1)):
        shop.rate(900, 1, value)
        assert rating(sql, 900, 1) == pytest.approx(expected)
    shop.record(900, 2, "dislike")
    shop.rate(900, 2, 2)
    sql("UPDATE ratings SET rated_at = '2024-01-01' WHERE user_id = 900")
    assert (rating(sql, 900, 1), rating(sql, 900, 2)) == pytest.approx((7.1, 2))
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="in the table events"):
        sql("UPDATE ratings SET user_id = 901 WHERE user_id = 900")
    sql("UPDATE events SET amount = amount + 1 WHERE user_id = 900")
    assert is_counted() and shop.unrate(900, 1)
    assert sql("SELECT DISTINCT item_id FROM events WHERE user_id = 900") == [(2,)]
    sql("TRUNCATE ratings")
    assert sql("TABLE events") == []
    assert shop.load(taste_ratings()).table == "ratings"


@pytest.mark.parametrize("users", [10, 3000])
def test_ratings_of_one_become_events_when_the_first_event_comes(rec, sql, is_counted, users):
    rec.load([(user, item, 1) for user in range(users) for item in range(user % 3, 12, 3)])
    rec.build()
    rec.record(0, 0, "view")
    rec.record(users, 1)
    assert 0 not in ids(rec.recommend(0, 100)) and set(ids(rec.recommend(users, fill=False))) == {4, 7, 10}
    rec.refresh()
    assert is_counted() and rating(sql, 0, 0) == 1.1 and rec.status().ratings == 4 * users + 1


def test_events_beside_stars_leave_the_stars_alone(live, sql):
    stars, prediction = sql("TABLE ratings ORDER BY 1, 2"), live.predict(1, 2)
    user, item, *_ = stars[0]
    live.record(user, item, "purchase", 40)
    live.record(900, 3, basket="x")
    live.record(900, 6, basket="x")
    listed = live.recommend(900, fill=False)
    assert listed == live.recommend_for([3, 6], fill=False) != []
    live.refresh(auto_build=False)
    assert live.bought_together([3])[0].item_id == 6
    live.build()
    sql("TRUNCATE events")
    assert (sql("TABLE ratings ORDER BY 1, 2"), live.predict(1, 2)) == (stars, prediction)


def test_counts_that_were_ratings_are_not_added_up_unasked(rec, sql):
    def export(plays, day):
        return [{"user": user, "item": item, "plays": plays, "date": day} for user, item, _ in taste_ratings()]

    rec.load(export(10, "2024-01-01"), rating="plays")
    rec.build(feedback="implicit")
    with pytest.raises(ItemCFError, match=r"--rating 'plays'.*--amount 'plays'"):
        rec.load(export(12, "2024-01-02"))
    for role, expected in (("rating", 12), ("amount", 24)):
        rec.load(export(12, "2024-01-02" if role == "rating" else "2024-01-03"), **{role: "plays"})
        assert sql("SELECT DISTINCT rating FROM ratings") == [(expected,)]
    sql("TRUNCATE events")
    assert rec.load(export(1, "2024-01-04")).table == "events"


def test_a_return_is_off_no_scale(shop):
    shop.record(900, 1, "return")
    shop.build()
    assert shop.status().off_scale == 0


def test_stars_are_refused_where_events_are_counted(shop):
    with pytest.raises(ItemCFError, match=r"counts events.*--amount"):
        shop.load(taste_ratings())
    with pytest.raises(ItemCFError, match="counts events"):
        shop.build(feedback="explicit")
    with pytest.raises(ItemCFError, match="counts events"):
        shop.init(scale=(1, 5))


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
def test_writers_of_the_same_pairs_neither_wait_for_long_nor_fail(shop, sql, connect, is_counted, isolation):
    writers = connect(), connect()
    for writer in writers:
        writer.execute(f"SET statement_timeout = '5s'; BEGIN ISOLATION LEVEL {isolation}")
    for writer, item in zip(writers * 2, (1, 2, 2, 1), strict=True):
        writer.execute("INSERT INTO events VALUES (900, %s)", [item])
    for writer in writers:
        writer.execute("COMMIT")
    assert set(ids(shop.recommend(900, repeats="only"))) == {1, 2} and shop.recommend(900, fill=False)
    with working(shop):
        eventually(lambda: not shop.status().pending_changes)
    assert is_counted() and rating(sql, 900, 1) == 2


def test_many_writers_of_few_pairs_end_is_counted(shop, connect, is_counted):
    def write(seed):
        draw, connection = random.Random(seed), connect()
        for _ in range(100):
            item = draw.randrange(3)
            if draw.random() < 0.7:
                connection.execute("INSERT INTO events VALUES (900, %s, 'purchase', %s)", [item, seed])
            else:
                connection.execute(
                    "DELETE FROM events WHERE user_id = 900 AND item_id = %s AND amount = %s", [item, seed]
                )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(1, 5)))
    shop.refresh()
    assert is_counted()


def test_forgetting_covers_events(shop, sql):
    shop.record(900, 70, basket="b")
    shop.record(900, 71, basket="b")
    shop.refresh()
    assert shop.forget_user(900) == 2
    assert sql("SELECT count(*) FROM events WHERE user_id = 900") == [(0,)]
    shop.refresh()
    assert sql("SELECT count(*) FROM item_companions WHERE item_id = 70") == [(0,)]


def test_grants_cover_events(shop, role):
    (reader, reader_url), (writer, writer_url) = role(), role()
    shop.grant(reader)
    shop.grant(writer, write=True)
    with Recommender(writer_url, shop.schema) as writing, Recommender(reader_url, shop.schema) as reading:
        writing.record(900, 1, "Page View", basket="b")
        writing.record(900, 2)
        assert ids(reading.recommend(900, repeats="only")) == [2] and reading.bought_together([1])
        with pytest.raises(ItemCFError, match="grant"):
            reading.record(900, 3)
        assert writing.status().pending_changes == 2 and writing.forget_user(900) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None, 1), "a user or, for a guest, a basket"),
        ((1, 1, ""), "A kind is text"),
        ((1, 1, "view", float("nan")), "finite number"),
        ((1, 1, "view", 1, "today"), "must be a datetime"),
    ],
)
def test_a_bad_event_is_refused(rec, arguments, message):
    rec.init()
    with pytest.raises(ItemCFError, match=message):
        rec.record(*arguments)


def test_record_stores_what_it_is_given(rec, sql):
    rec.init()
    rec.record(None, 5, kind="cart", amount=2, happened_at=datetime(2024, 1, 31), basket=17)
    assert sql("TABLE events") == [(None, 5, "cart", 2, datetime(2024, 1, 31, tzinfo=UTC), "17")]
