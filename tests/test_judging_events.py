"""Backtests on order lines: a given test set, whole orders, and repeats."""

from datetime import UTC, datetime

import pandas as pd
import pytest
from support import orders

from itemcf_db import ItemCFError

LINES = pd.DataFrame(orders())
CUT = int(LINES.time.quantile(0.8))
EARLY, LATE = LINES[LINES.time < CUT], LINES[LINES.time >= CUT]


@pytest.mark.parametrize("repeats", ["never", "allow", "only"])
def test_given_events_score_as_a_cutoff_does_whether_or_not_they_are_stored(rec, repeats):
    def figures(**split):
        result = rec.evaluate(repeats=repeats, **split)
        return result.ndcg, result.ranked_users, result.baselines

    rec.load(EARLY)
    apart = figures(test=LATE)
    rec.load(LATE)
    assert apart == figures(test=LATE) == figures(cutoff=datetime.fromtimestamp(CUT, UTC))
    assert apart[0] > 0


def test_only_kinds_that_take_an_item_are_relevant_in_any_spelling_and_order(rec):
    rec.load(EARLY)
    users = {kind: rec.evaluate(LATE.assign(event=kind)).ranked_users for kind in ("purchase", "Buy", "view", "return")}
    assert users["purchase"] == users["Buy"] > users["view"] == users["return"] == 0
    partly_returned = pd.concat([LATE.assign(quantity=10), LATE.assign(quantity=-1)])
    assert rec.evaluate(partly_returned).ranked_users == users["purchase"]


def test_guests_among_the_test_rows_are_passed_over(rec):
    rec.load(EARLY)
    assert rec.evaluate(pd.concat([LATE, LATE[:5].assign(user_id=None)])).ndcg == rec.evaluate(LATE).ndcg


def test_test_rows_that_cannot_be_used_are_refused(rec):
    rec.load(EARLY)
    with pytest.raises(ItemCFError, match="need times"):
        rec.evaluate(LATE[["user_id", "item_id"]], repeats="allow")
    with pytest.raises(ItemCFError, match="no rows"):
        rec.evaluate(LATE[:0])
    with pytest.raises(ItemCFError, match="Only `load` takes such flags"):
        rec.evaluate(LATE.assign(item_id="x"))


def test_the_last_split_holds_out_whole_orders(rec):
    numbers = LINES.groupby("user_id").time.rank(method="dense").astype(int) + LINES.user_id % 3
    rec.load(LINES.assign(order_id=numbers))  # one user's last number is another's last but one
    last_orders = LINES[LINES.time == LINES.groupby("user_id").time.transform("max")]
    assert rec.evaluate(last=1).test_ratings == len(last_orders) > LINES.user_id.nunique()


def test_tune_and_report_judge_repeats_as_evaluate_does(rec, tmp_path):
    rec.load(LINES)
    rec.build()
    expected = rec.evaluate(repeats="allow").ndcg
    assert rec.tune(repeats="allow", grid={"ridge": [1]}).default_score == expected != rec.evaluate().ndcg
    page = rec.report(tmp_path / "report.html", repeats="allow").read_text()
    assert "takes again count too" in page and f"{expected:.3f}" in page
