import math
import shutil
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from sklearn.metrics import mean_absolute_error, ndcg_score, root_mean_squared_error
from support import TEXTBOOK, S, eventually, taste_ratings

from itemcf_db import ItemCFError, Recommender
from itemcf_db.evaluation import trial
from itemcf_db.evaluation.rows import Rows
from itemcf_db.evaluation.splits import Plan, divide

DIE_WHILE_EVALUATING = """
import os, sys
from itemcf_db import Recommender
Recommender(*sys.argv[1:], progress=lambda stage, *_: stage == "recommend" and os.kill(os.getpid(), 9)).evaluate()
"""


def test_metrics_equal_scikit_learns_on_the_same_answers(rec):
    rows = taste_ratings()
    test = rows[::4]
    rec.load(rows)
    result = rec.evaluate(test=test, n=5)  # the test rows are in the table, and must not be trained on
    for user, item, _ in test:
        rec.unrate(user, item)
    rec.build()
    predictions = [p.rating for p in rec.predict_many([row[:2] for row in test])]
    assert result.rmse == pytest.approx(root_mean_squared_error([row[2] for row in test], predictions))
    assert result.mae == pytest.approx(mean_absolute_error([row[2] for row in test], predictions))

    truth, ranked = np.zeros((2, 61, 41))
    for user, item, rating in test:
        truth[user, item] = rating >= 4
    users = np.flatnonzero(truth.any(axis=1))
    for user, rows in rec.recommend_many(users, n=5).items():
        ranked[user, [row.item_id for row in rows]] = [5, 4, 3, 2, 1]
    hits = (truth * (ranked > 0))[users].sum(axis=1)
    assert result.ndcg == pytest.approx(ndcg_score(truth[users], ranked[users], k=5))
    assert (result.precision, result.hit_rate) == pytest.approx((hits.mean() / 5, (hits > 0).mean()))
    assert result.recall == pytest.approx((hits / truth[users].sum(axis=1)).mean())
    assert result.coverage == ranked.any(axis=0).sum() / 40
    assert result.intervals["rmse"][0] < result.rmse < result.intervals["rmse"][1]
    assert result.rmse < result.baselines["bias_only"]["rmse"]
    assert result.baselines["most_popular"]["ndcg"] < result.ndcg


def test_a_cold_user_counts_and_makes_no_nan(rec):
    rec.load(S)
    result = rec.evaluate(test=[("u3", "B", 5), ("u9", "Q", 4)], n=1, **TEXTBOOK)
    assert (result.ndcg, result.neighbor_share) == (0.5, 0.5) and math.isfinite(result.rmse)
    assert [(band["history"], band["ndcg"]) for band in result.by_history] == [("0", 0), ("1-4", 1)]
    assert rec.evaluate(test=[("u3", "B", 1)]).ndcg == 0


def test_splits():
    rows = Rows(np.repeat(np.arange(10), 10), np.tile(np.arange(10), 10), np.ones(100), np.tile(np.arange(10), 10))
    ((_, by_time, _),) = divide(rows, None, Plan(split="time", test_share=0.3), 0)
    ((_, last, _),) = divide(rows, None, Plan(last=2), 0)
    assert (set(by_time.items), len(by_time), set(last.items), len(last)) == ({7, 8, 9}, 30, {8, 9}, 20)
    tested = [10 * test.users + test.items for _, test, _ in divide(rows, None, Plan(folds=4), 0)]
    assert sorted(np.concatenate(tested)) == list(range(100))


@pytest.mark.parametrize(
    "options",
    [
        {"split": "time"},
        {"split": "x"},
        {"folds": 1},
        {"test_share": 1},
        {"foo": 1},
        {"n": 2.5},
        {"relevant": 9},
        {"last": 2, "split": "random"},
        {"folds": 2, "test_share": 0.5},
    ],
)
def test_bad_plans_are_refused(rec, options):
    rec.load(S)
    with pytest.raises(ItemCFError):
        rec.evaluate(**options)


def test_evaluation_touches_nothing_and_clears_up_even_when_killed(rec, url, sql):
    rec.load([row[:2] for row in taste_ratings()])
    rec.build()
    before = rec.status(), rec.recommend(1)
    result = rec.evaluate(folds=3)
    assert (result.rmse, result.test_ratings) == (None, 720)
    assert subprocess.run([sys.executable, "-c", DIE_WHILE_EVALUATING, url, rec.schema]).returncode == -9
    eventually(lambda: sql("SELECT count(*) FROM pg_class WHERE relpersistence = 't'") == [(0,)])
    assert (rec.status(), rec.recommend(1)) == before


def test_a_grid_shares_builds_and_the_winner_is_applied(rec, monkeypatch):
    rec.load(taste_ratings(200))
    rec.build(damping=50)
    builds, build = [], trial.build
    monkeypatch.setattr(trial, "build", lambda *arguments: builds.append(1) or build(*arguments))
    result = rec.tune("rmse", grid={"damping": ["0.01", 10, 20]}, apply=True)
    assert (result.settings, len(result.trials), len(builds)) == ({"damping": 0.01}, 4, 2)
    assert result.score < result.default_score
    assert rec.status().build.settings["damping"] == 0.01


@pytest.mark.parametrize("metric", ["ndcg", "rmse"])
def test_ctrl_c_keeps_the_best_so_far(rec, url, metric):
    calls = []

    def interrupt_the_ninth_try(stage, *_):
        if stage.startswith("tuning") and not calls.append(stage) and len(calls) == 9:
            raise KeyboardInterrupt

    rec.load(taste_ratings())
    result = Recommender(url, rec.schema, progress=interrupt_the_ninth_try).tune(metric, apply=True, min_support=1)
    assert (result.interrupted, result.applied, len(result.trials), result.settings["min_support"]) == (
        True,
        False,
        9,
        1,
    )
    assert len({trial["score"] for trial in result.trials}) > 1


def test_the_report_works_offline_and_keeps_titles_as_text(rec):
    chromium = shutil.which("chromium") or pytest.skip("no chromium")
    hostile = "</script><img src=x onerror=document.title='run'> $\\oops$ Amélie"
    rec.load(taste_ratings())
    rec.load_items([(item, f"{hostile} {item}") for item in range(1, 41)])
    rec.build()
    path = rec.report("report.html").resolve()
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_context(offline=True).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(path.as_uri())
        page.fill("#search", "amelie 17")
        assert page.inner_text("#chosen") == f"Similar to {hostile} 17"
        assert page.inner_text("#neighbors td >> nth=0") == rec.similar_items(17)[0].title
        assert (page.locator("img").count(), page.locator("svg").count(), errors) == (0, 3, [])
        assert requests == [path.as_uri()]
    assert path.stat().st_size < 500_000


def test_tuning_keeps_the_served_settings_beside_the_fixed_ones(rec):
    rec.load(taste_ratings())
    rec.build(ridge=300, neighbors=40)
    tuned = rec.tune("rmse", grid={"damping": np.array([0.1])}, seed=0, apply=True)
    assert tuned.settings == {"ridge": 300, "neighbors": 40, "seed": 0} == rec.builds()[0].requested
    assert rec.tune("rmse", grid={"damping": [0]}, preset="classic").settings == {"preset": "classic"}


def test_a_grid_that_was_cut_short_says_so(rec):
    rec.load(taste_ratings())
    assert "after 0 of the grid's 3 points" in rec.tune(grid={"ridge": [1, 2, 3]}, seconds=0.001).warnings[-1]


@pytest.mark.parametrize(
    "options", [{"seconds": None}, {"seconds": float("inf")}, {"grid": [1]}, {"grid": {"ridge": [1]}, "ridge": 5}]
)
def test_bad_goals_are_refused(live, options):
    with pytest.raises(ItemCFError):
        live.tune(**options)


def test_a_comparison_names_every_setting_that_differs_and_needs_users(rec):
    rec.load(taste_ratings())
    rec.build(ridge=300, neighbors=5)
    result = rec.compare({"now": {}, "ridge=1": {"ridge": 1}}, max_users=1)
    assert result.summary[0].startswith("With ridge=1 (neighbors=20), ")
    assert {row.verdict for row in result.rows} <= {None, "same", "unclear"}
    with pytest.raises(ItemCFError, match="name of a baseline"):
        rec.compare({"now": {}, "most_popular": {}})


def test_test_rows_that_are_all_seen_but_not_rated_have_no_error(rec):
    rec.load(taste_ratings())
    assert rec.evaluate([(1, 3, -1)], unrated=-1).rmse is None
