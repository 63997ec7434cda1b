"""Changing a model safely, sending campaigns, watching it all, and reading the results."""

import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ITEMCF, eventually, ids, journeys, started, working

from itemcf_db import ItemCFError, Recommender
from itemcf_db.cli import main
from itemcf_db.store.model import history, workers


def test_compare_gives_what_evaluate_gives_with_an_interval_on_each_difference(rec):
    rec.load(journeys(users=200))
    served = rec.build()
    candidates = {"now": {}, "again": {"like": served.build_id}, "timeless": {"use_time": False}}
    result = rec.compare(candidates, split="last", n=1)
    ndcg = {row.name: row for row in result.rows if row.metric == "ndcg"}
    assert list(ndcg) == [*candidates, "most_popular", "recently_popular"]
    for name in ("now", "timeless"):
        assert (
            ndcg[name].value
            == result.evaluations[name].ndcg
            == rec.evaluate(split="last", n=1, **candidates[name]).ndcg
        )
    worse = ndcg["timeless"]
    assert worse.low_95 < worse.difference == worse.value - ndcg["now"].value < worse.high_95 < 0
    assert [ndcg[name].verdict for name in candidates] == [None, "same", "worse"]
    assert rec.status().build == served


def test_a_lower_error_is_better_and_bad_candidates_are_refused(live):
    result = live.compare({"flat": {"damping": 1e6}, "now": {}}, n=0)
    assert [row.verdict for row in result.rows if row.name == "now"] == ["better", "better"]
    for candidates, options, message in [
        ({"now": {}}, {}, "two or more"),
        ({"now": {}, "new": {"rdge": 1}}, {}, "no setting 'rdge'"),
        ({"now": {}, "new": {}}, {"ridge": 1}, "no option 'ridge'"),
    ]:
        with pytest.raises(ItemCFError, match=message):
            live.compare(candidates, **options)


def test_a_build_goes_back_even_after_many_refreshes(live, monkeypatch):
    monkeypatch.setattr(history, "KEPT_BUILDS", 1)
    first, good = live.status().build, live.build(ridge=5, neighbors=None)
    repeated, answers = live.build(), (live.recommend(1), live.predict(1, 2))
    bad = live.build(feedback="implicit", stored_weights=1)
    live.build()
    assert [build.build_id for build in live.builds()] == [bad.build_id, good.build_id, first.build_id]
    assert live.builds().to_polars().height == 3
    assert live.build(like=repeated.build_id).settings == good.settings
    assert (live.recommend(1), live.predict(1, 2)) == answers and live.build().settings == good.settings
    assert live.build(like=first.build_id).settings == first.settings
    assert live.build(like=good.build_id, ridge=6).settings == good.settings | {"ridge": 6}
    with pytest.raises(ItemCFError, match="no build 99"):
        live.build(like=99)


def test_a_campaign_leaves_out_what_was_sent(live, sql):
    table, expected = f"{live.schema}.sent", live.recommend_many(range(1, 61), 6, exclude=[1])
    for _ in range(2):
        live.recommend_all(2, table=table, sent_table=table, append=True, sent=[], exclude=[1])
    live.recommend_all(1, output="third.csv", sent_table=table, exclude=[1])
    live.recommend_all(1, table=table, append=True, sent_table=table, sent="third.csv", exclude=[1])
    sent = dict(sql("SELECT user_id, array_agg(item_id ORDER BY item_id) FROM sent GROUP BY 1"))
    assert sent == {user: sorted(ids([*rows[:4], rows[5]])) for user, rows in expected.items()}
    with pytest.raises(ItemCFError, match="no table or view nowhere"):
        live.recommend_all(output="none.csv", sent_table="nowhere")


def test_a_model_is_stale_once_a_change_has_waited(live, sql):
    live.rate(900, 1, 5)
    assert (live.status().failing, live.status(stale_after=0).failing) == ([], ["model"])
    sql("UPDATE changes SET changed_at = now() - interval '2 hours'")
    assert "stale: a change has waited for 2:00:0" in live.status().problems[0]
    live.refresh()
    assert live.status(stale_after=0).problems == []


def test_a_killed_worker_is_a_problem_and_a_stopped_one_is_not(live, url, monkeypatch):
    with working(live):
        eventually(lambda: live.status().worker_seen_at)
    assert live.status().worker_seen_at is None
    with started(*ITEMCF, "worker", "--url", url, "--schema", live.schema) as worker:
        eventually(lambda: live.status().worker_seen_at)
        assert live.status().problems == []
        worker.send_signal(signal.SIGKILL)
    monkeypatch.setattr(workers, "LONGEST_SILENCE", timedelta(0))
    assert live.status().failing == ["worker"] and "has died" in live.status().problems[0]
    live.refresh()
    assert live.status().problems == []


def test_a_source_that_drifts_is_named(rec, follow, sql):
    assert rec.status().failing == ["schema"]
    follow()
    sql("""ALTER TABLE "Orders" DISABLE TRIGGER ALL""")
    assert rec.status().failing == ["source"]


def test_results_are_tables_and_frames(live):
    live.load_items([{"item_id": number, "title": f"<b>{number}</b> & co"} for number in range(1, 41)])
    picks, evaluation = live.recommend(1, 3), live.evaluate()
    assert "&lt;b&gt;" in picks._repr_html_() and "<b>" not in picks._repr_html_()
    assert picks.to_pandas().item_id.tolist() == picks.to_polars()["item_id"].to_list() == ids(picks)
    assert list(live.recommend(1, 0).to_pandas()) == ["rank", "item_id", "score", "source", "title"]
    assert pickle.loads(pickle.dumps(picks)) == picks == list(picks)
    many = live.recommend_many(range(1, 61), 2)
    assert many.to_pandas().user_id.tolist()[:3] == [1, 1, 2] and "first 100 of 120" in many._repr_html_()
    assert evaluation.to_pandas().set_index("metric").model["rmse"] == evaluation.rmse
    assert f"{evaluation.ndcg:.4f}" in evaluation._repr_html_() and evaluation.method in evaluation._repr_html_()
    comparison = live.compare({"now": {}, "<new>": {"ridge": 1}})
    assert comparison.to_polars().shape == (len(comparison.rows), 7) and "&lt;new&gt;" in comparison._repr_html_()
    assert len(live.tune(grid={"ridge": [1]}).to_pandas()) == 2


def test_status_counts_pending_writes_as_the_table_has_them(live, sql):
    sql("DELETE FROM ratings WHERE user_id = 1 OR item_id = 2; UPDATE ratings SET rating = 50 WHERE user_id = 3")
    sql("INSERT INTO ratings VALUES (900, 900, 4), (900, 3, 4), (4, 901, 4); INSERT INTO items VALUES (902, 'New')")
    now = live.status()
    counted = "SELECT count(*), count(DISTINCT user_id), count(DISTINCT item_id), count(*) FILTER (WHERE rating > 5)"
    assert [(now.ratings, now.users, now.items, now.off_scale)] == sql(f"{counted} FROM ratings")


def test_campaigns_that_overlap_take_turns_and_send_nothing_twice(live, url, sql):
    def run(_):
        with Recommender(url, live.schema) as own:
            return own.recommend_all(2, table="public.turns", sent_table="turns", append=True, user_ids=[1, 2, 1])

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [4, 4, 4]
    assert sql("SELECT count(DISTINCT (user_id, item_id)) FROM public.turns") == [(12,)]


def test_a_campaign_holds_no_lock_on_a_table_of_sent_pairs(live, url, sql):
    sql("CREATE TABLE mailed AS SELECT 1 user_id, 2 item_id; SET lock_timeout = '1s'")
    with Recommender(url, live.schema, progress=lambda *_: sql("TRUNCATE mailed")) as own:
        assert own.recommend_all(1, table=f"{live.schema}.next", sent_table=f"{live.schema}.mailed", user_ids=[1]) == 1
    assert sql("TABLE mailed") == []


def test_every_source_of_sent_pairs_counts(live, url, sql):
    best = ids(live.recommend(1, 5))
    for name, item in zip(("a", "b"), best, strict=False):
        Path(f"{name}.csv").write_text(f"user_id,item_id\n1,{item}\n")
    sql(f"CREATE TABLE c AS SELECT 1 user_id, {best[2]} item_id; CREATE TABLE d AS SELECT 1 user_id, {best[3]} item_id")
    flags = (
        f"--sent a.csv --sent b.csv --sent-table {live.schema}.c --sent-table {live.schema}.d --schema {live.schema}"
    )
    done = CliRunner().invoke(main, ["recommend", "1", "-n", "1", "--output", "e.csv", "--url", url, *flags.split()])
    assert done.exit_code == 0 and f"1,1,{best[4]}," in Path("e.csv").read_text()
    live.recommend_all(1, output="f.csv", user_ids=[1], sent=live.recommend_many([1], 2))
    assert f"1,1,{best[2]}," in Path("f.csv").read_text()
    with pytest.raises(ItemCFError, match="with the columns user_id and item_id"):
        live.recommend_all(output="g.csv", sent_table=f"{live.schema}.items")


def test_a_first_campaign_has_a_file_of_sent_pairs_with_no_rows(live):
    Path("sent.csv").write_text("user_id,item_id\n")
    assert live.recommend_all(1, output="next.csv", sent="sent.csv") == live.status().users
    assert len(live.predict_many("sent.csv")) == 0


def test_fill_is_true_or_false_in_any_usual_form(live):
    assert (len(live.recommend(99999, 3, fill=1)), live.recommend(99999, 3, fill=0)) == (3, [])
    with pytest.raises(ItemCFError, match="True or False"):
        live.recommend(1, fill="no")
