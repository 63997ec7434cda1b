import logging
import time
from datetime import timedelta

import pytest
from click.testing import CliRunner
from support import eventually, working

from itemcf_db import ItemCFError, Recommender
from itemcf_db.cli import main
from itemcf_db.jobs import worker

BREAK_PUBLISHING = "ALTER TABLE builds ADD CONSTRAINT broken CHECK (false) NOT VALID"


def builds(sql):
    return sql("SELECT count(*) FROM builds")[0][0]


def errors(caplog):
    return [record for record in caplog.records if record.levelno == logging.ERROR]


@pytest.fixture(autouse=True)
def heard(monkeypatch):
    """The command line keeps the log to itself."""
    monkeypatch.setattr(logging.getLogger("itemcf_db"), "propagate", True)
    monkeypatch.setattr(logging.getLogger("itemcf_db"), "handlers", [])


def test_two_workers_take_in_changes_however_long_poll_is(live):
    with working(live, poll=600), working(live, poll=600):
        for item in (500, 501):
            live.rate(1, item, 5)
            eventually(lambda: live.status().pending_changes == 0)
    assert live.status().build.items == 42


def test_failures_are_logged_as_errors_at_growing_intervals(live, sql, caplog, monkeypatch):
    monkeypatch.setattr(worker, "FIRST_RETRY", 0.25)
    sql(BREAK_PUBLISHING)
    live.rate(1, 500, 5)
    with working(live):
        eventually(lambda: len(errors(caplog)) == 4)
    first, second, third, fourth = (record.created for record in errors(caplog))
    assert (second - first >= 0.25, third - second >= 0.5, fourth - third >= 1) == (True, True, True)
    assert "broken" in errors(caplog)[0].getMessage()


def test_status_shows_the_last_failure_until_a_run_succeeds(live, url, sql, monkeypatch):
    def check():
        return CliRunner().invoke(main, ["status", "--check", "--url", url, "--schema", live.schema])

    monkeypatch.setattr(worker, "FIRST_RETRY", 600)
    sql(BREAK_PUBLISHING)
    live.rate(1, 500, 5)
    with working(live):
        eventually(lambda: live.status().problems)
        assert (check().exit_code, "broken" in check().output) == (1, True)
        sql("ALTER TABLE builds DROP CONSTRAINT broken")
        live.refresh()
        assert (check().exit_code, live.status().problems) == (0, [])
        live.rate(1, 501, 5)  # the worker need not sit out its pause
        eventually(lambda: live.status().pending_changes == 0)


def test_a_fault_of_ours_does_not_end_the_worker(live, monkeypatch):
    monkeypatch.setattr(worker, "refresh", lambda *_: 1 / 0)
    live.rate(1, 500, 5)
    with working(live):
        eventually(lambda: "ZeroDivisionError" in str(live.status().problems))


def test_failed_runs_leave_no_dead_rows(live, sql, caplog, monkeypatch):
    monkeypatch.setattr(worker, "FIRST_RETRY", 0)
    sql(BREAK_PUBLISHING)
    live.rate(1, 500, 5)
    sizes = []
    with working(live):
        for failures in (3, 20):
            eventually(lambda failures=failures: len(errors(caplog)) >= failures)
            sizes.append(sql("SELECT pg_total_relation_size('weight_lists')")[0][0])
    assert sizes[1] < 1.5 * sizes[0]


def test_forgetting_an_unknown_user_does_nothing(live):
    assert live.forget_user(12345) == 0
    assert (live.status().pending_changes, live.refresh().kind) == (0, "none")


def test_forgotten_users_wait_for_one_build(live, sql, monkeypatch):
    before = builds(sql)
    with working(live):
        for user in range(1, 9):
            assert live.forget_user(user) == 12
            time.sleep(0.1)
        assert (builds(sql), sql("SELECT count(*) FROM ratings WHERE user_id < 9")) == (before, [(0,)])
        monkeypatch.setattr(worker, "FORGETTING_DELAY", timedelta(0))
        eventually(lambda: live.status().pending_changes == 0)
    assert (builds(sql), live.status().build.users) == (before + 1, 52)
    assert sql("SELECT * FROM changes") == []


def test_a_waiting_forgetting_holds_up_no_other_change(rec, sql):
    rec.load([(user, user // 20 * 10 + step, 1 + user * step % 5) for user in range(2500) for step in range(10)])
    rec.build()
    rec.forget_user(1)
    rec.rate(1, 5000, 4)  # they came back
    with working(rec):
        eventually(lambda: rec.status().build.changes == 1)
    assert (rec.status().build.kind, rec.status().pending_changes) == ("refresh", 10)
    assert "forgotten" in rec.refresh().reason


def test_the_log_keeps_nothing_of_a_forgotten_users_history(live, sql):
    sql("DELETE FROM ratings WHERE user_id = 1 AND rating = 5")
    live.forget_user(1)
    assert sql("SELECT user_id, item_id, old_rating FROM changes") == [(1, None, None)]


def test_a_wrong_address_stops_the_worker_at_once(tmp_path):
    with pytest.raises(ItemCFError, match="Cannot connect"):
        Recommender(f"postgresql:///postgres?host={tmp_path}").worker()
