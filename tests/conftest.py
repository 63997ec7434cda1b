import os
import uuid
from pathlib import Path

import psycopg
import pytest
from following import COLUMNS, LATEST, TABLE
from hypothesis import HealthCheck, settings
from support import new_server, taste_ratings

from itemcf_db import Recommender

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server():
    # Crashes are tested on servers of their own, so this one need not wait for the disk.
    # An automatic ANALYZE of one test's tables would hold back another test's VACUUM.
    with new_server("fsync = off", "autovacuum = off", "wal_level = replica", "max_wal_senders = 4") as running:
        yield running


@pytest.fixture(scope="module")
def url(server):
    """An empty database, since a catalogue that holds hundreds of schemas slows every test."""
    with psycopg.connect(server.url, dbname="template1", autocommit=True) as connection:
        connection.execute("DROP DATABASE postgres WITH (FORCE)")
        connection.execute("CREATE DATABASE postgres")
    return server.url


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test can reach the developer's own database or leave files in the checkout."""
    for name in ("ITEMCF_DATABASE_URL", "ITEMCF_SCHEMA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ITEMCF_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rec(url):
    with Recommender(url, f"t{uuid.uuid4().hex[:12]}") as recommender:
        yield recommender


@pytest.fixture
def connect(url, rec):
    """Opens plain connections that have the recommender's schema on their search path."""
    opened = []

    def open_one(autocommit=True):
        opened.append(psycopg.connect(url, autocommit=autocommit, options=f"-c search_path={rec.schema},public"))
        return opened[-1]

    yield open_one
    for connection in opened:
        connection.close()


@pytest.fixture
def sql(connect):
    connection = connect()

    def run(statement, *parameters):
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else None

    return run


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("ITEMCF_TEST_DATA"):
        pytest.skip("ITEMCF_TEST_DATA does not name a folder of public data")
    return Path(os.environ["ITEMCF_TEST_DATA"])


@pytest.fixture
def live(rec):
    rec.load(taste_ratings())
    rec.build()
    return rec


@pytest.fixture
def role(sql, url):
    """Makes a role that can log in, and returns its name and URL."""

    def create(options=""):
        name = f"Role {uuid.uuid4().hex[:8]}"
        sql(f'CREATE ROLE "{name}" LOGIN {options}')
        return name, url.replace("itemcf@", name.replace(" ", "%20") + "@")

    return create


@pytest.fixture
def new_database(sql, url):
    """Makes a database, for what a schema cannot hold, and returns its URL and a connection to it."""
    opened = []

    def create(options=""):
        name = f"d{uuid.uuid4().hex[:12]}"
        sql(f"CREATE DATABASE {name} {options}")
        own_url = url.replace("/postgres?", f"/{name}?")
        opened.append(psycopg.connect(own_url, autocommit=True))
        return own_url, opened[-1]

    yield create
    for connection in opened:
        connection.close()


@pytest.fixture
def follow(rec, sql):
    """Makes the table "Orders" in the recommender's schema, and returns a function that follows it."""
    sql(f'CREATE SCHEMA {rec.schema}; CREATE TABLE "Orders" {TABLE}')
    return lambda **columns: rec.follow(f'{rec.schema}."Orders"', **COLUMNS | columns)


@pytest.fixture
def in_step(sql):
    return lambda: sql("SELECT * FROM ratings ORDER BY 1, 2") == sql(LATEST)
