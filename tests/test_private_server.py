import os
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg
import pytest
from support import ITEMCF, S, kill_server

from itemcf_db import ItemCFError, Recommender
from itemcf_db.server import programs
from itemcf_db.server.private import PrivateServer


@pytest.fixture
def private(tmp_path, monkeypatch):
    monkeypatch.setenv("ITEMCF_HOME", str(tmp_path / "it's a $long \"path" / ("é" * 60)))
    yield PrivateServer()
    PrivateServer().stop()


def test_two_first_starts_make_one_private_server(private, tmp_path):
    modes = [folder.stat().st_mode for folder in (tmp_path, *tmp_path.parents)]
    starts = [subprocess.Popen([*ITEMCF, "db", "url"], stdout=-1, stderr=-1, text=True) for _ in range(2)]
    (first, said), (second, also_said) = (start.communicate() for start in starts)
    assert first == second and (said + also_said).count("Started a private PostgreSQL") == 1
    with psycopg.connect(first.strip()) as connection:
        assert connection.execute(
            "SELECT current_setting('listen_addresses'), current_setting('fsync')"
        ).fetchone() == ("", "on")
        assert Path(connection.info.host).stat().st_mode & 0o077 == 0
    assert [folder.stat().st_mode for folder in (tmp_path, *tmp_path.parents)] == modes


def test_data_outlasts_stops_crashes_and_bad_pid_files(private):
    rec = Recommender()
    rec.load(S)
    assert [private.stop(), private.stop()] == [True, False]
    assert rec.status().ratings == 7
    for pid_file in ("", f"{os.getpid()}\n"):
        kill_server(private)
        (private.data / "postmaster.pid").write_text(pid_file)
        assert rec.status().ratings == 7
    shutil.rmtree(psycopg.conninfo.conninfo_to_dict(private.url)["host"])  # as a cleaner of /tmp might
    assert Recommender().status().ratings == 7


def test_data_of_another_major_version_is_a_clear_error(private):
    private.data.mkdir(parents=True)
    (private.data / "PG_VERSION").write_text("99\n")
    with pytest.raises(ItemCFError, match="PostgreSQL 99, whose programs were not found"):
        Recommender().status()


def test_upgrade_to_a_newer_major_version(private, monkeypatch):
    newer = os.environ.get("ITEMCF_TEST_NEWER_POSTGRES") or pytest.skip("ITEMCF_TEST_NEWER_POSTGRES is not set")
    monkeypatch.setenv("PATH", f"{newer}:{os.environ['PATH']}")
    versions = programs.installations()
    rec = Recommender()
    with monkeypatch.context() as only_the_oldest:
        only_the_oldest.setattr(programs, "installations", lambda: {min(versions): versions[min(versions)]})
        rec.load(S)
        rec.build()
        before = rec.recommend("u3")
        assert private.upgrade() is None
    with psycopg.connect(private.url, autocommit=True) as connection:
        connection.execute(r"ALTER SYSTEM SET cluster_name = 'the shop''s \ own'")
        connection.execute("ALTER SYSTEM SET promote_trigger_file = 'gone in 16'")
    old_copy = private.upgrade()
    with private.connect() as connection:
        assert connection.execute("SHOW cluster_name").fetchone() == (r"the shop's \ own",)
    assert [int((folder / "PG_VERSION").read_text()) for folder in (old_copy, private.data)] == [
        min(versions),
        max(versions),
    ]
    assert rec.recommend("u3") == before
    private.stop()


def test_a_failed_upgrade_says_so_and_leaves_the_old_data_in_use(private, monkeypatch):
    newer = os.environ.get("ITEMCF_TEST_NEWER_POSTGRES") or pytest.skip("ITEMCF_TEST_NEWER_POSTGRES is not set")
    with private.connect() as connection:
        connection.execute("""
            CREATE FUNCTION is_fine() RETURNS boolean LANGUAGE sql RETURN true;
            CREATE TABLE a (n int CHECK (is_fine())); INSERT INTO a VALUES (1);
            CREATE OR REPLACE FUNCTION is_fine() RETURNS boolean LANGUAGE sql RETURN false;
            CREATE TABLE b AS SELECT generate_series(1, 100000)""")
    monkeypatch.setenv("PATH", f"{newer}:{os.environ['PATH']}")
    with pytest.raises(ItemCFError, match="old data is unchanged"):
        private.upgrade()
    assert [folder.name for folder in private.home.glob("data*")] == ["data"]
    with psycopg.connect(private.url) as connection:
        assert connection.execute("TABLE a").fetchall() == [(1,)]


def test_folders_of_the_users_own_are_left_alone(private):
    own = [private.home / name / "mine.csv" for name in ("data", "data-new")]
    for file in own:
        file.parent.mkdir(parents=True)
        file.touch()
    for job in (private.connect, private.upgrade):
        with pytest.raises(ItemCFError, match="no PostgreSQL's folder"):
            job()
    shutil.rmtree(private.data)
    private.connect().close()
    assert own[1].exists()


def test_the_users_own_tables_land_in_public(private):
    rec = Recommender()
    rec.load(S)
    rec.build()
    rec.recommend_all(table="campaign")
    with private.connect() as connection:
        connection.execute("CREATE TABLE notes ()")
        found = connection.execute("SELECT schemaname FROM pg_tables WHERE tablename IN ('campaign', 'notes')")
        assert found.fetchall() == [("public",)] * 2


def test_a_full_server_is_left_alone_and_stopped_by_a_containers_root(private):
    if os.geteuid() or not shutil.which("setpriv"):
        pytest.skip("needs root and setpriv")
    confined = ["setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace", *ITEMCF]
    private.connect().close()
    pid_file = (private.data / "postmaster.pid").read_text()
    with ExitStack() as connections:
        with suppress(psycopg.OperationalError):
            for _ in range(200):
                connections.enter_context(psycopg.connect(private.url))
        assert "limit on connections" in subprocess.run([*confined, "status"], capture_output=True, text=True).stderr
    assert (private.data / "postmaster.pid").read_text() == pid_file
    assert "Stopped" in subprocess.run([*confined, "db", "stop"], capture_output=True, text=True).stdout
