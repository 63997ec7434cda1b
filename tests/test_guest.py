"""We are a guest in the database: its statements, its limits and its tools come first."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy
from support import eventually, taste_ratings

from itemcf_db import ItemCFError, Recommender

TIMEOUTS = ("lock_timeout", "statement_timeout", "idle_in_transaction_session_timeout", "transaction_timeout")


def test_writes_send_no_notification(live, connect):
    """NOTIFY holds a server-wide lock through the commit. benchmarks/host.py measures the writers' pace."""
    listener = connect()
    listener.execute("LISTEN itemcf")
    live.rate(1, 500, 5)
    live.forget_user(2)
    assert list(listener.notifies(timeout=0.3)) == []


def test_a_write_does_not_read_the_log(live, connect):
    """Under an old snapshot the log is full of dead rows."""
    writer = connect(autocommit=False)
    writer.execute("INSERT INTO ratings VALUES (1, 500, 5)")
    counts = "SELECT n_tup_ins, seq_scan + idx_scan FROM pg_stat_xact_user_tables WHERE relid = 'changes'::regclass"
    assert writer.execute(counts).fetchall() == [(1, 0)]


def test_jobs_outlast_a_roles_timeouts(rec, sql, connect, role):
    owner, owner_url = role()
    sql(f'CREATE SCHEMA {rec.schema} AUTHORIZATION "{owner}"')
    Recommender(owner_url, rec.schema).load(taste_ratings())
    for (name,) in sql("SELECT name FROM pg_settings WHERE name = ANY (%s)", list(TIMEOUTS)):
        sql(f"ALTER ROLE \"{owner}\" SET {name} = '300ms'")
    other_build = connect(autocommit=False)
    other_build.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"itemcf build {rec.schema}"])
    slow = Recommender(owner_url, rec.schema, progress=lambda stage, *_: stage == "weights" and time.sleep(0.4))
    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(slow.build)
        eventually(lambda: building.done() or sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        time.sleep(0.5)
        other_build.commit()
    assert building.result().ratings == 720


def test_everything_works_under_a_publication_of_all_tables(new_database):
    url, connection = new_database()
    connection.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    connection.execute("CREATE TABLE orders (id serial PRIMARY KEY, who int, what int, stars int)")
    with Recommender(url) as rec:
        rec.load(taste_ratings(5000))
        rec.follow("orders", user="who", item="what", rating="stars")
        connection.execute("INSERT INTO orders VALUES (1, 9000, 1, 5)")
        connection.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE orders SET stars = 4; COMMIT")
        assert rec.forget_user(1) == 12
        assert rec.refresh().ratings == 59_989
        for _ in range(2):
            assert rec.recommend_all(1, table="campaign", replace=True, user_ids=[2]) == 1
        assert rec.unfollow()


@pytest.mark.parametrize(("cap", "most"), [(2, 2), (None, 10)])
def test_many_threads_share_a_bounded_pool(live, url, sql, connect, cap, most):
    named = f"{url}&application_name={live.schema}"
    engine = cap and sqlalchemy.create_engine(named.replace(":", "+psycopg:", 1), pool_size=cap, max_overflow=0)
    count = "SELECT count(*) FROM pg_stat_activity WHERE application_name = %s"
    with Recommender(engine or named, live.schema) as rec, ThreadPoolExecutor(30) as pool:
        rec.predict(1, 1)
        holder = connect(autocommit=False)
        holder.execute("LOCK ratings")
        writes = [pool.submit(rec.rate, user, 500, 5) for user in range(30)]
        eventually(lambda: sql(count, live.schema)[0][0] >= most)
        time.sleep(0.3)
        opened = sql(count, live.schema)
        holder.commit()
        assert ([write.result() for write in writes], opened) == ([None] * 30, [(most,)])


@pytest.mark.parametrize("limit", [1, 2])
def test_a_role_with_few_connections_can_load_build_and_refresh(rec, sql, role, limit):
    owner, owner_url = role(f"CONNECTION LIMIT {limit}")
    sql(f'CREATE SCHEMA {rec.schema} AUTHORIZATION "{owner}"')
    with Recommender(owner_url, rec.schema) as limited:
        limited.load(taste_ratings())
        limited.build()
        limited.rate(1, 1, 2.5)
        assert limited.refresh(auto_build=False).kind == "refresh"


def test_a_connection_limit_is_named_as_the_cause(role):
    _, url = role("CONNECTION LIMIT 0")
    with pytest.raises(ItemCFError, match="limit on connections is reached"):
        Recommender(url).status()


def test_changing_the_schema_does_not_queue_the_application_behind_a_long_reader(live, sql, connect):
    reader = connect(autocommit=False)
    reader.execute("SELECT FROM ratings")
    with ThreadPoolExecutor(1) as pool:
        declaring = pool.submit(live.init, scale=(1, 5))
        eventually(lambda: sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        sql("SET lock_timeout = '2s'; INSERT INTO ratings VALUES (1, 500, 5)")
        reader.commit()
    assert (declaring.result(), sql("SELECT low, high FROM setup")) == (None, [(1, 5)])
