"""Standbys, poolers and dumps."""

import asyncio
import os
import shutil
import socket
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from sqlalchemy.ext.asyncio import create_async_engine
from support import answers, eventually, run_program, started, taste_ratings, working

from itemcf_db import AsyncRecommender, ItemCFError, Recommender
from itemcf_db.server.private import PrivateServer


def test_a_streaming_standby_serves(rec, url, server):
    rec.load(taste_ratings())
    rec.build()
    with tempfile.TemporaryDirectory() as home:
        standby = PrivateServer(Path(home))
        run_program(
            "pg_basebackup", "-d", url, "-D", standby.data, "--write-recovery-conf", "--checkpoint=fast", "--no-sync"
        )
        owner = server.data.stat()
        for path in (standby.data, *standby.data.rglob("*")):
            os.chown(path, owner.st_uid, owner.st_gid)
        try:
            standby.connect().close()
            replica = Recommender(standby.url, rec.schema)
            rec.rate(1, 2, 1)
            latest = rec.build(preset="classic").build_id
            eventually(lambda: replica.status().build.build_id == latest)
            assert answers(replica) == answers(rec)
            for job in (replica.build, replica.evaluate, replica.sync, replica.worker, lambda: replica.rate(1, 1, 1)):
                with pytest.raises(ItemCFError, match="primary"):
                    job()
        finally:
            standby.stop()


@contextmanager
def pgbouncer(server, *options):
    """Its URL."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("no pgbouncer")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text('"itemcf" ""')
        Path(folder, "ini").write_text(
            f"[databases]\npostgres = host={psycopg.conninfo.conninfo_to_dict(server.url)['host']}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = {folder}/users\n" + "\n".join(options)
        )
        account = {"user": server.data.stat().st_uid} if os.geteuid() == 0 else {}
        with started(program, "-q", f"{folder}/ini", **account):
            eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            yield f"postgres://itemcf@127.0.0.1:{port}/postgres"


def test_async_calls_behind_pgbouncer(live, server):
    async def ask(target):
        async with AsyncRecommender(target, live.schema) as rec:
            return await asyncio.gather(*(rec.recommend(1) for _ in range(50)))

    with pgbouncer(server, "pool_mode = transaction", "server_round_robin = 1") as url:
        unprepared = {"connect_args": {"prepare_threshold": None}}
        for target in (url, create_async_engine(url.replace("postgres:", "postgresql+psycopg:"), **unprepared)):
            assert asyncio.run(ask(target)) == [live.recommend(1)] * 50


@pytest.mark.parametrize("mode", ["transaction", "session"])
def test_jobs_answers_and_the_worker_behind_pgbouncer(rec, server, mode):
    with pgbouncer(server, f"pool_mode = {mode}", "server_round_robin = 1") as url:
        pooled = Recommender(url, rec.schema)
        pooled.load(taste_ratings())
        pooled.build()
        pooled.rate(1, 500, 5)
        pooled.refresh(auto_build=False)
        with working(pooled):
            pooled.rate(1, 501, 5)
            eventually(lambda: rec.status().build.items == 42)
        assert [answers(pooled) for _ in range(8)] == [answers(rec)] * 8


@pytest.mark.parametrize("round_robin", [0, 1])
def test_evaluation_refuses_a_transaction_pooler(live, server, round_robin):
    with (
        pgbouncer(server, "pool_mode = transaction", f"server_round_robin = {round_robin}") as url,
        pytest.raises(ItemCFError, match="PgBouncer, in transaction mode"),
    ):
        Recommender(url, live.schema).evaluate()


def test_evaluation_works_behind_a_session_pooler(live, server):
    with pgbouncer(server, "pool_mode = session", "server_reset_query =") as url:
        pooled = Recommender(url, live.schema)
        assert pooled.evaluate(folds=2).ndcg == live.evaluate(folds=2).ndcg
        assert len(pooled.tune(grid={"ridge": [10]}).trials) == 2
        assert pooled.report().exists()


def test_dump_and_restore(rec, url, sql):
    rec.load(taste_ratings())
    sql("CREATE TABLE orders (u int, i int, r int)")
    rec.follow(f"{rec.schema}.orders", user="u", item="i", rating="r")
    rec.build()
    rec.rate(1, 500, 5)
    sql(f"CREATE DATABASE {rec.schema}")
    copy_url = url.replace("/postgres?", f"/{rec.schema}?")
    run_program(
        "psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", copy_url, input=run_program("pg_dump", "-d", url, "-n", rec.schema)
    )
    with Recommender(copy_url, rec.schema) as restored, psycopg.connect(copy_url, autocommit=True) as connection:
        assert answers(restored) == answers(rec)
        connection.execute(f"INSERT INTO {rec.schema}.orders VALUES (1, 501, 4)")
        assert restored.refresh(auto_build=False).items == restored.build().items == 42


@pytest.mark.parametrize(
    "password", ["s3cret", "s3cret@s3cret", "s3cret/s3cret", "s3cret%zz", "s3cret?s3cret", "s3cret#x"]
)
def test_a_failed_connection_never_shows_the_password(tmp_path, password):
    with pytest.raises(ItemCFError, match="URL") as failure:
        Recommender(f"postgresql+psycopg://me:{password}@/db?host={tmp_path}").status()
    assert "s3cret" not in f"{failure.value} {failure.value.__cause__} {failure.value.__context__}"
