"""`evaluate`, `tune` and `report` judge on what came later."""

from datetime import UTC, datetime

import numpy as np
import pytest
from click.testing import CliRunner
from support import START, ids, journeys, seasons, taste_ratings

from itemcf_db import ItemCFError
from itemcf_db.cli import main

ROWS = seasons()
CUT = sorted(row[3] for row in ROWS)[len(ROWS) * 85 // 100]
CUTOFF = datetime.fromtimestamp(CUT, UTC)


def ndcg(lists, wanted):
    discounts = 1 / np.log2(np.arange(10) + 2)
    gains = {user: sum(discounts[at] for at, item in enumerate(lists[user]) if item in wanted[user]) for user in wanted}
    return np.mean([gains[user] / discounts[: len(wanted[user])].sum() for user in wanted])


def test_the_default_split_is_by_time_where_there_are_times(rec, sql):
    rec.load(ROWS)
    result = rec.evaluate()
    assert (result.split, result.ndcg) == ("time", rec.evaluate(split="time").ndcg)
    assert result.baselines["recently_popular"]["ndcg"] > 2 * result.baselines["most_popular"]["ndcg"]
    sql("UPDATE ratings SET rated_at = NULL WHERE user_id > 3")  # a few live writes are no future to judge on
    assert (rec.evaluate().split, list(rec.evaluate().baselines)) == ("random", ["most_popular"])


def test_a_cutoff_equals_loading_only_what_came_before(rec, sql):
    rec.load(ROWS)
    result = rec.evaluate(cutoff=CUTOFF)
    wanted = dict(sql("SELECT user_id, array_agg(item_id::int) FROM ratings WHERE rated_at >= %s GROUP BY 1", CUTOFF))
    sql("DELETE FROM ratings WHERE rated_at >= %s", CUTOFF)
    rec.build()
    lists = {user: ids(rows) for user, rows in rec.recommend_many(wanted).items()}
    assert (result.ndcg, result.cutoff) == (pytest.approx(ndcg(lists, wanted)), CUTOFF)


def test_nothing_after_a_cutoff_reaches_tuning(rec, sql):
    def tuned():
        return rec.tune(cutoff=CUTOFF, grid={"ridge": [1, 1000]})

    rec.load(ROWS)
    before = tuned()
    sql("UPDATE ratings SET item_id = item_id + 1000 WHERE rated_at >= %s", CUTOFF)
    after = tuned()
    assert (after.trials, after.settings) == (before.trials, before.settings)
    assert after.score == 0 < before.score


def test_a_test_that_does_not_look_ahead_is_answered_without_time(rec):
    rows = journeys(users=150)
    rec.load(rows)
    for options in ({"split": "random"}, {"folds": 2}, {"test": [row[:2] for row in rows[::5]]}):
        assert rec.evaluate(**options).method.endswith("Lists ignored time.")
    for options in (
        {"split": "last"},
        {"test": [row[:2] for row in rows[11::12]]},
        {"split": "random", "use_time": True},
    ):
        assert rec.evaluate(**options).settings["use_time"]


def test_a_loss_to_a_baseline_is_said_plainly(rec, url):
    rec.load(ROWS)
    rec.build(use_time=False)
    loss = "The model loses to the baseline recently_popular on nDCG@10"
    options = ["--cutoff", CUTOFF.isoformat(), "--url", url, "--schema", rec.schema]
    assert any(warning.startswith(loss) for warning in rec.evaluate().warnings)
    assert loss in CliRunner().invoke(main, ["evaluate", *options]).output
    assert "loses to the baseline recently_popular" in str(rec.tune(grid={"ridge": [10]}).warnings)
    page = rec.report(cutoff=CUTOFF).read_text()
    assert loss in page and f"{CUTOFF:%Y-%m-%d}" in page


def test_a_win_brings_no_warning(rec):
    rec.load(journeys())
    assert rec.evaluate(split="last").warnings == []


@pytest.mark.parametrize(
    "options",
    [
        {"cutoff": "soon"},
        {"cutoff": datetime(1990, 1, 1)},
        {"cutoff": CUTOFF, "folds": 2},
        {"cutoff": CUTOFF, "split": "last"},
    ],
)
def test_a_cutoff_that_cannot_be_used_is_refused(rec, options):
    rec.load([(*row, START + number) for number, row in enumerate(taste_ratings())])
    with pytest.raises(ItemCFError, match="cutoff"):
        rec.evaluate(**options)
