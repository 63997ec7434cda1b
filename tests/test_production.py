"""Roles, standbys, poolers and dumps."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from pathlib import Path

import psycopg
import pytest
from support import eventually, started, taste_ratings

from itemcf_db import ItemCFError, Recommender
from itemcf_db.store import programs
from itemcf_db.store.private_server import PrivateServer


def answers(rec):
    return (
        rec.predict(1, 2), rec.predict_many([(1, 2), (3, 4)]), rec.similar_items(1), rec.status().ratings,
        rec.recommend(1), rec.recommend_many([1, 2]), rec.recommend_for([1], max_per_cluster=1),
        rec.explain_prediction(1, 2), rec.explain_recommendation(1, 2),
    )  # fmt: skip


def run(program, *arguments, **options):
    return subprocess.run([programs.find() / program, *arguments], check=True, capture_output=True, **options).stdout


@pytest.fixture
def role(sql, url):
    def create():
        name = f"Role {uuid.uuid4().hex[:8]}"
        sql(f'CREATE ROLE "{name}" LOGIN')
        return name, url.replace("itemcf@", name.replace(" ", "%20") + "@")

    return create


def test_an_ordinary_owner_and_its_grants(rec, sql, role):
    (owner, owner_url), (reader, reader_url), (writer, writer_url), (app, app_url) = (role() for _ in range(4))
    sql(f'CREATE SCHEMA {rec.schema} AUTHORIZATION "{owner}"')
    orders = f"public.{rec.schema}_orders"
    sql(f'CREATE TABLE {orders} (u int, i int); ALTER TABLE {orders} OWNER TO "{app}"')
    sql(f'GRANT SELECT, TRIGGER ON {orders} TO "{owner}"')
    mine = Recommender(owner_url, rec.schema)
    mine.load(taste_ratings(5000))
    mine.grant(reader, read=True)
    mine.grant(writer, write=True)
    mine.build()
    assert mine.evaluate(max_users=20).rmse > 0

    reading, writing, stranger = (Recommender(url, rec.schema) for url in (reader_url, writer_url, app_url))
    assert answers(reading) == answers(writing) == answers(mine)
    writing.rate(1, 500, 5)
    writing.load([(2, 500, 5)])
    writing.load_items([(500, "New")])
    assert writing.forget_user(3) == 12
    for refused in (
        lambda: reading.rate(1, 1, 1), lambda: reading.forget_user(1), lambda: writing.build(), lambda: writing.drop(),
        lambda: writing.grant(app), lambda: stranger.predict(1, 2), lambda: stranger.status(),
    ):  # fmt: skip
        with pytest.raises(ItemCFError, match=r"permission denied|owner"):
            refused()

    rec.unfollow()  # by the superuser, who must not come to own a function that runs with its owner's rights
    mine.follow(orders, user="u", item="i")
    with psycopg.connect(app_url) as application:
        application.execute(f"INSERT INTO {orders} VALUES (9000, 1)")
    assert mine.refresh().users == 5000
    mine.drop()
    assert sql("SELECT count(*) FROM pg_trigger WHERE tgrelid = %s::regclass", orders) == [(0,)]


def test_a_streaming_standby_serves(rec, url, server):
    rec.load(taste_ratings())
    rec.build()
    with tempfile.TemporaryDirectory() as home:
        standby = PrivateServer(Path(home))
        run("pg_basebackup", "-d", url, "-D", standby.data, "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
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
            for job in (replica.build, replica.evaluate, lambda: replica.rate(1, 1, 1)):
                with pytest.raises(ItemCFError, match="primary"):
                    job()
        finally:
            standby.stop()


def test_pgbouncer_in_transaction_mode(rec, url, server):
    pgbouncer = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("no pgbouncer")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text('"itemcf" ""')
        Path(folder, "ini").write_text(
            f"[databases]\npostgres = host={psycopg.conninfo.conninfo_to_dict(url)['host']}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\npool_mode = transaction\n"
            f"auth_type = trust\nauth_file = {folder}/users\nserver_round_robin = 1\n"
        )
        account = {"user": server.data.stat().st_uid} if os.geteuid() == 0 else {}
        with started(pgbouncer, "-q", f"{folder}/ini", **account):
            eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            pooled = Recommender(f"postgres://itemcf@127.0.0.1:{port}/postgres", rec.schema)
            pooled.load(taste_ratings())
            pooled.build()
            pooled.rate(1, 500, 5)
            pooled.refresh(auto_build=False)
            assert [answers(pooled) for _ in range(8)] == [answers(rec)] * 8
            for job in (pooled.evaluate, lambda: pooled.worker(threading.Event())):
                with pytest.raises(ItemCFError, match="PgBouncer"):
                    job()


def test_dump_and_restore(rec, url, sql):
    rec.load(taste_ratings())
    sql("CREATE TABLE orders (u int, i int, r int)")
    rec.follow(f"{rec.schema}.orders", user="u", item="i", rating="r")
    rec.build()
    rec.rate(1, 500, 5)
    sql(f"CREATE DATABASE {rec.schema}")
    copy_url = url.replace("/postgres?", f"/{rec.schema}?")
    run("psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", copy_url, input=run("pg_dump", "-d", url, "-n", rec.schema))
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
