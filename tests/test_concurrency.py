"""What holds while other things are going on, or die."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support import ITEMCF, eventually, kill_server, new_server, started, taste_ratings

from itemcf_db import Recommender
from itemcf_db.store.model import history

DIE_WHILE_PUBLISHING = """
import os, sys
from itemcf_db import Recommender
from itemcf_db.store.model import history
history.record_build = lambda *_, **__: os.kill(os.getpid(), 9)
Recommender(*sys.argv[1:]).build(preset="classic")
"""


def just_before_commit(monkeypatch, action):
    record = history.record_build

    def record_and_act(*arguments, **keywords):
        build = record(*arguments, **keywords)
        action()
        return build

    monkeypatch.setattr(history, "record_build", record_and_act)


def test_an_early_transaction_that_commits_late_is_not_missed(live, connect):
    slow = connect(autocommit=False)
    slow.execute("INSERT INTO ratings VALUES (1, 500, 5)")
    live.rate(2, 501, 5)
    assert live.refresh(auto_build=False).items == 41
    slow.commit()
    assert live.refresh(auto_build=False).items == 42


@pytest.mark.parametrize("job", ["build", "refresh"])
@pytest.mark.parametrize("write", ["INSERT INTO ratings VALUES (1, 500, 5)", "TRUNCATE ratings"])
def test_nobody_waits_for_a_publish_and_its_changes_are_kept(live, sql, monkeypatch, job, write):
    sql("SET lock_timeout = '2s'; UPDATE ratings SET rating = 6 - rating WHERE user_id = 9")
    question = "SELECT predict(2, 3), array_agg(score) FROM recommend(2)"
    before, during = sql(question), []
    just_before_commit(monkeypatch, lambda: (during.append(sql(question)), sql(write)))
    live.build() if job == "build" else live.refresh(auto_build=False)
    assert during == [before]
    assert live.status().pending_changes >= 1


def test_a_long_snapshot_keeps_its_model(live, connect):
    reader = connect()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    question = "SELECT predict(2, 3), array_agg(score) FROM recommend(2)"
    before = reader.execute(question).fetchall()
    for preset in ("classic", "clustered", "classic"):
        live.rate(2, 7, len(preset) - 5)
        live.build(preset=preset)
    assert reader.execute(question).fetchall() == before
    reader.execute("COMMIT")
    assert reader.execute(question).fetchall() != before


def test_builds_refreshes_readers_and_writers_at_once(live):
    def job(number):
        live.rate(100 + number, 1 + number, 4)
        live.build() if number % 2 else live.refresh(auto_build=False)
        return [len(live.recommend(user)) for user in range(1, 20)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(8))) == [[10] * 19] * 8
    assert (live.status().build.ratings, live.status().pending_changes) == (728, 0)


def test_two_first_loads_make_one_schema(rec):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(rec.load, [[(1, 1, 5)], [(2, 1, 4)]]))
    assert rec.status().ratings == 2


def test_a_killed_builder_changes_nothing(live, url):
    live.rate(1, 500, 5)
    before = live.predict(2, 3)
    assert subprocess.run([sys.executable, "-c", DIE_WHILE_PUBLISHING, url, live.schema]).returncode == -9
    assert (live.predict(2, 3), live.status().pending_changes) == (before, 1)
    assert live.refresh().settings["preset"] == "tuned"


def test_a_killed_server_loses_nothing_and_everybody_reconnects():
    with new_server() as server, Recommender(server.url) as rec:
        rec.load(taste_ratings(5000))  # enough for the bulk path
        rec.build()
        with started(*ITEMCF, "worker", "--url", server.url, "--batch", 0, stderr=subprocess.PIPE, text=True) as worker:
            assert "Watching" in worker.stderr.readline()
            rec.rate(1, 500, 5)
            kill_server(server)
            server.connect().close()
            assert rec.status().ratings == 60_001
            assert rec.predict(2, 3).source == "neighbors"
            rec.rate(2, 501, 5)
            eventually(lambda: rec.status().build.items == 42)
            worker.send_signal(signal.SIGTERM)
            assert worker.wait(30) == 0
            assert "items recomputed" in worker.stderr.read()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_recommender_survives_a_fork(live):
    expected = {user: live.predict(user, 3) for user in (1, 2)}
    child = os.fork()
    user = 2 if child else 1
    agreed = False
    try:
        agreed = all(live.predict(user, 3) == expected[user] for _ in range(300))
        live.close()
    finally:
        if not child:
            os._exit(not agreed)
    assert agreed and os.waitpid(child, 0)[1] == 0


def test_a_drop_waits_for_a_build(live, url):
    drops = []
    with ThreadPoolExecutor(1) as pool:

        def drop_before_the_read(stage, *_):
            if stage == "read":
                drops.append(pool.submit(live.drop))
                time.sleep(0.5)

        assert Recommender(url, live.schema, progress=drop_before_the_read).build().ratings == 720
    assert drops[0].result() == []


def test_two_phase_commit_still_works_and_the_worker_notices():
    stop = threading.Event()
    with new_server("max_prepared_transactions = 2") as server, ThreadPoolExecutor(1) as pool:
        rec = Recommender(server.url)
        rec.load(taste_ratings())
        pool.submit(rec.worker, stop, poll=600)
        try:
            eventually(lambda: rec.status().build)
            with psycopg.connect(server.url, autocommit=True) as connection:
                connection.execute("BEGIN; INSERT INTO itemcf.ratings VALUES (1, 500, 5); PREPARE TRANSACTION 'x'")
                connection.execute("COMMIT PREPARED 'x'")
            eventually(lambda: rec.status().build.items == 41)
        finally:
            stop.set()


def test_ctrl_c_in_mid_statement_is_reported_as_such(live, monkeypatch):
    def interrupt(session, **_):
        session.driver.pgconn.send_query(b"SELECT pg_sleep(0.2)")
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(history, "record_build", interrupt)
        live.build()
    assert live.build().ratings == 720
