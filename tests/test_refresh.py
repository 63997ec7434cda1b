from datetime import datetime

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from reference import Reference
from support import ids, taste_ratings

TIME = datetime(2024, 1, 1)  # a new time would make any rating a change
MODEL = ("item_similarities", "item_weights", "item_clusters", "item_stats", "user_stats")


def snapshot(sql):
    return [sorted(sql(f"SELECT * FROM {relation}")) for relation in MODEL]


@pytest.mark.parametrize(
    "options", [{"preset": p} for p in ("tuned", "clustered", "classic")] + [{"estimator": "regression"}]
)
def test_recomputed_rows_equal_the_reference(rec, sql, options):
    pairs = st.tuples(st.integers(1, 14), st.integers(1, 11))

    class Machine(RuleBasedStateMachine):
        @initialize()
        def start(self):
            rec.init(scale=(1, 5))
            sql("TRUNCATE ratings")
            self.ratings = {(user, item): rating for user, item, rating in taste_ratings(12, 9, 5)}
            for (user, item), rating in self.ratings.items():
                rec.rate(user, item, rating, TIME)
            self.build()

        @rule()
        def build(self):
            self.settings, self.changed = rec.build(**options, clusters=2).settings, set()

        @rule(pair=pairs, rating=st.sampled_from([1, 2.5, 4, 5]))
        def insert_or_update(self, pair, rating):
            rec.rate(*pair, rating, TIME)
            self.changed |= {pair[1]} if self.ratings.get(pair) != rating else set()
            self.ratings[pair] = rating

        @rule(item=st.integers(1, 11), up_to=st.integers(1, 14))
        def delete(self, item, up_to):
            if len(self.ratings) > 20:
                for pair in sql(
                    "DELETE FROM ratings WHERE item_id = %s AND user_id <= %s RETURNING user_id, item_id", item, up_to
                ):
                    del self.ratings[pair]
                    self.changed.add(item)

        @rule()
        def refresh(self):
            done = rec.refresh(auto_build=False)
            assert (done.kind, done.recomputed_items) == ("refresh" if self.changed else "none", len(self.changed))
            stats = sql("SELECT item_id, bias, center, norm FROM item_stats")
            held = {i: {"bias": b, "center": c, "norm": n} for i, b, c, n in stats if i not in self.changed}
            fixed = {"mean": sql("SELECT global_mean FROM model")[0][0], "low": 1, "high": 5, "items": held}
            reference = Reference(self.ratings, self.settings, dict(sql("SELECT * FROM item_clusters")), fixed)
            assert {row[0] for row in stats} == set(reference.by_item) == set(reference.clusters)
            for item in self.changed:
                rated = item in reference.by_item
                expected = pytest.approx(reference.neighbors(item) if rated else {}, abs=1e-6)
                assert (
                    dict(sql("SELECT neighbor_id, similarity FROM item_similarities WHERE item_id = %s", item))
                    == expected
                )
                assert (
                    dict(sql("SELECT item_id, similarity FROM item_similarities WHERE neighbor_id = %s", item))
                    == expected
                )
                weights = dict(sql("SELECT item_id, weight FROM item_weights WHERE neighbor_id = %s", item))
                assert weights == pytest.approx(reference.weights_into(item) if rated else {}, abs=1e-6)
                for user, history in reference.by_user.items():
                    assert rec.predict(user, item).rating == pytest.approx(
                        reference.predict(history, item)[0], abs=1e-4
                    )
            self.changed = set()

        def teardown(self):
            self.refresh()

    run_state_machine_as_test(Machine, settings=settings(max_examples=5, stateful_step_count=20))


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO ratings VALUES (1, 999, 1)",
        "UPDATE ratings SET rating = 1 WHERE user_id = 1",
        "UPDATE ratings SET user_id = 777 WHERE user_id = 1",
        "DELETE FROM ratings WHERE user_id = 1 AND rating = 5",
        "COPY ratings (user_id, item_id, rating) FROM PROGRAM 'echo 1,999,1' (FORMAT csv)",
        "TRUNCATE ratings; INSERT INTO ratings SELECT 100 + n / 3, n % 3, 5 - n % 3 FROM generate_series(0, 8) n",
    ],
)
def test_every_route_counts_at_commit(live, sql, change):
    before = live.predict(1, 998)
    sql(change)
    assert live.predict(1, 998) != before
    assert live.status().pending_changes > 0 and live.status().pending_seconds >= 0
    assert live.refresh().kind == "build"
    assert live.status().pending_changes == 0
    assert (live.status().ratings,) == sql("SELECT count(*) FROM ratings")[0]
    assert 1 <= live.predict(1, 2).rating <= 5


def test_a_new_item_gets_a_cluster_and_neighbours_and_enters_lists(live, sql):
    for user in range(3, 40, 3):
        live.rate(user, 500, 5)
    done = live.refresh(auto_build=False)
    assert (done.kind, done.recomputed_items, done.items) == ("refresh", 1, 41)
    cluster = dict(sql("SELECT * FROM item_clusters"))
    assert {item % 3 for item in cluster if cluster[item] == cluster[500] and item != 500} == {0}
    assert 500 in ids(live.similar_items(live.similar_items(500)[0].item_id, n=100))
    assert 500 in ids(live.recommend(60, fill=False))
    assert live.recommend_for([500], fill=False)[0].item_id % 3 == 0


def test_patched_lists_stay_short_and_sorted(rec, sql):
    rec.load(taste_ratings())
    rec.build(stored_neighbors=3, stored_weights=3)
    rec.load([(user, 500, 5 if user % 3 == 0 else 1) for user in range(1, 61)])
    rec.refresh(auto_build=False)
    assert sql("SELECT count(*) > 0 FROM item_weights WHERE neighbor_id = 500") == [(True,)]
    for (values,) in sql("SELECT similarities FROM similarity_lists UNION ALL SELECT weights FROM weight_lists"):
        assert len(values) <= 3 and values == sorted(values, key=abs, reverse=True)


def test_deferred_changes_are_never_forgotten(rec):
    rec.load([(user, item, 1 + (user + item) % 5) for user in range(100) for item in (1, 2)])
    rec.build(refresh_share=0.03)
    seen = []
    for user in (200, 201, 202):
        rec.rate(user, 1, 3)
        seen.append((rec.refresh(auto_build=False).recomputed_items, rec.status().deferred_changes))
    assert seen == [(0, 1), (0, 2), (1, 0)]


@pytest.fixture
def villages(rec):
    """Many small groups of users, each with items of its own."""
    rec.load([(user, user // 20 * 10 + step, 1 + user * step % 5) for user in range(4000) for step in range(10)])
    rec.build()
    return rec


def test_a_refresh_reads_little(villages, rec, sql):
    rec.close()

    def rows_read():
        sql("SELECT pg_sleep(0.3)")  # a closed connection reports its counts as it ends
        table = "(SELECT seq_tup_read FROM pg_stat_user_tables WHERE relid = 'ratings'::regclass)"
        return sql(f"SELECT {table} + sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relid = 'ratings'::regclass")[
            0
        ][0]

    before = rows_read()
    rec.rate(1, 15, 5)
    assert rec.refresh().kind == "refresh"
    rec.close()
    assert 0 < rows_read() - before < 2000
    assert rec.refresh().kind == "none"


@pytest.mark.parametrize(("changed", "reason"), [("item_id % 10 = 1", "reach most"), ("user_id < 1500", "20%")])
def test_a_refresh_says_why_it_builds(villages, sql, changed, reason):
    sql(f"UPDATE ratings SET rating = 6 - rating WHERE {changed}")
    assert reason in villages.refresh().reason


def test_a_forgotten_user_leaves_no_row_and_no_influence(live, sql):
    without = snapshot(sql)
    live.load([(777, item, 1 + item % 5) for item in range(1, 45)])
    live.build()
    assert snapshot(sql) != without
    assert live.forget_user(777) == 44
    live.refresh(auto_build=False)
    assert snapshot(sql) == without
    assert sql("SELECT count(*) FROM changes") == [(0,)]


def test_rate_and_unrate(live):
    live.rate(1, 500, 2)
    assert [live.unrate(1, 500), live.unrate(1, 500)] == [True, False]


def test_loading_the_same_rows_again_queues_nothing(live, sql):
    assert live.load(taste_ratings()).written == 0
    sql("UPDATE ratings SET rating = rating")
    assert live.status().pending_changes == 0


def test_the_log_stays_bounded_when_nobody_refreshes(live, sql):
    for round_ in range(12):
        sql("INSERT INTO ratings SELECT n, %s, 3 FROM generate_series(1, 10000) n", 1000 + round_)
    assert sql("SELECT count(*) FROM changes")[0][0] <= 50_001
    assert live.status().pending_changes == 120_000
    assert live.refresh().ratings == 120_720


def test_storage_stays_bounded_over_many_refreshes(live, sql):
    sizes = []
    for step in range(200):
        live.rate(1, 1 + step % 40, 1 + step // 40)
        live.refresh(auto_build=False)
        tables = "relnamespace = current_schema::regnamespace AND relkind = 'r' AND relname <> 'builds'"
        sizes.append(sql(f"SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE {tables}")[0][0])
    assert sizes[-1] < 1.25 * float(sizes[50])


def test_one_mistyped_rating_does_not_spoil_the_lists(live):
    before = live.recommend(1)
    live.rate(999, 500, 50)
    live.refresh()
    assert live.recommend(1) == before
    assert live.build().settings["feedback"] == "explicit"


@pytest.mark.parametrize(("first", "feedback"), [([(1, 1, 5)], "explicit"), ([(n, 1) for n in range(9)], "implicit")])
def test_a_refresh_keeps_events_as_events(rec, first, feedback):
    rec.load(first)
    rec.build()
    for value in (2, 40):
        rec.rate(value, 3, value)
        assert rec.refresh().settings["feedback"] == feedback
