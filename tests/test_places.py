"""It runs wherever users put it."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import sqlalchemy
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.orm import Session
from support import ITEMCF, eventually, new_server, run_python, started, taste_ratings

import itemcf_db
from itemcf_db import ItemCFError, Recommender

PACKAGE = Path(itemcf_db.__file__).parent
BUILD_IN_A_CHILD = """
import os, signal, sys
from itemcf_db import Recommender
rec = Recommender(*sys.argv[1:])
rec.build()
if not os.fork():
    signal.alarm(60)
    print(rec.build().ratings, flush=True)
    os._exit(0)
os.wait()
"""
WITH_NO_PWD = """
import sys
sys.modules["pwd"] = None
from itemcf_db.cli import main
main(sys.argv[1:])
"""
WITH_MANY_FILES = """
import os, resource, sys
from itemcf_db import Recommender
from itemcf_db.store.connection import binary
resource.setrlimit(resource.RLIMIT_NOFILE, (2048, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
held = [os.open(os.devnull, os.O_RDONLY) for _ in range(1100)]
binary.PIECE = 2**24  # more than a socket takes at once, so that the writer has to wait
print(Recommender(*sys.argv[1:]).load([(n, 1, 5) for n in range(100_000)]).written)
"""


def engine_url(url, driver="psycopg"):
    return sqlalchemy.make_url(url).set(drivername=f"postgresql+{driver}")


def test_the_package_alone_is_enough(rec, url, tmp_path):
    """As when Python starts in a clone after `pip install .`, and finds the clone's folder first."""
    shutil.copytree(PACKAGE, tmp_path / "itemcf_db", ignore=shutil.ignore_patterns("__pycache__"))
    code = "import sys, itemcf_db; itemcf_db.Recommender(*sys.argv[1:]).init(); print(itemcf_db.__file__)"
    assert run_python(code, url, rec.schema).startswith(str(tmp_path))
    assert rec.status().user_type == "bigint"


def test_kernels_compile_with_nowhere_to_cache_them(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "itemcf_db", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "itemcf_db/model/kernels/__pycache__").touch()  # not even root can make a folder there now
    homeless = os.environ | {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}
    code = "from itemcf_db.model.kernels import heaps; print(heaps.score_of(heaps.make_key(0.5, 1) // 2**32 * 2**32))"
    assert run_python(code, env=homeless) == "0.5\n"


def test_a_forked_child_can_build(rec, url):
    rec.load(taste_ratings(2000, 600))
    assert run_python(BUILD_IN_A_CHILD, url, rec.schema) == "24000\n"


def test_the_commands_need_no_unix_accounts(live, url):
    assert "Commands:" in run_python(WITH_NO_PWD, "--help")
    assert "neighbors" in run_python(WITH_NO_PWD, "predict", 1, 2, "--url", url, "--schema", live.schema)


def test_a_process_with_over_1024_open_files_can_load(rec, url):
    assert run_python(WITH_MANY_FILES, url, rec.schema) == "100000\n"


def test_an_engine_is_used_and_left_as_it_was(url, rec):
    engine = sqlalchemy.create_engine(engine_url(url), pool_size=1, max_overflow=0)
    with Recommender(engine, rec.schema) as through_engine, engine.connect() as only_connection:
        through_engine.load(taste_ratings())
        through_engine.build()
        assert through_engine.predict(1, 2) == rec.predict(1, 2)
        assert not only_connection.connection.dbapi_connection.autocommit
    engine.dispose()


def test_an_engine_on_a_latin1_database_stores_text_as_it_is(new_database):
    url, connection = new_database("ENCODING 'LATIN1' TEMPLATE template0")
    with Recommender(sqlalchemy.create_engine(engine_url(url))) as rec:
        rec.load([("josé", "café", 5), ("ann", "café", 4), ("ann", "thé", 5)])
        rec.rate("josé", "thé", 4)
        assert rec.build().users == 2
    assert connection.execute("SELECT DISTINCT user_id FROM itemcf.ratings ORDER BY 1").fetchall() == [
        ("ann",),
        ("josé",),
    ]


def test_another_drivers_connect_args_are_honoured(url, new_database):
    other_url, connection = new_database()
    engine = sqlalchemy.create_engine(engine_url(url, "psycopg2"), connect_args=conninfo_to_dict(other_url))
    with Recommender(engine) as rec:
        rec.load([(1, 1, 5)])
    assert connection.execute("SELECT count(*) FROM itemcf.ratings").fetchone() == (1,)


def test_an_engine_that_cannot_be_followed_is_refused(url, new_database):
    other, folder = conninfo_to_dict(new_database()[0])["dbname"], conninfo_to_dict(url)["host"]
    address = sqlalchemy.URL.create("postgresql+pg8000", "itemcf", host=folder, database="postgres")
    elsewhere = {"host": None, "unix_sock": f"{folder}/.s.PGSQL.5432", "database": other}
    with pytest.raises(ItemCFError, match="another database"):
        Recommender(sqlalchemy.create_engine(address, connect_args=elsewhere)).status()
    here = elsewhere | {"database": "postgres"}
    assert Recommender(sqlalchemy.create_engine(address, connect_args=here), "nothing").status().ratings == 0


def test_a_password_may_hold_a_space():
    with new_server() as server:
        with server.connect() as admin:
            admin.execute("CREATE ROLE app LOGIN PASSWORD 'two words@%'")
        rules = server.data / "pg_hba.conf"
        rules.write_text(f"local all app scram-sha-256\n{rules.read_text()}")
        server.stop()
        server.connect().close()
        address = engine_url(server.url, "psycopg2").set(username="app", password="two words@%")
        for target in (address, sqlalchemy.create_engine(address)):
            assert Recommender(target).status().ratings == 0
        with pytest.raises(ItemCFError, match="password authentication failed"):
            Recommender(address.set(password="wrong")).status()


def test_what_is_no_engine_is_named_with_the_way_out(url):
    engine = sqlalchemy.create_engine(engine_url(url))
    with engine.connect() as connection:
        for given in (Session(engine), connection, create_async_engine(engine_url(url))):
            with pytest.raises(ItemCFError, match=f"not a.? {type(given).__name__}.*using.*AsyncRecommender"):
                Recommender(given)
    with pytest.raises(ItemCFError, match="PostgreSQL engine"):
        Recommender(sqlalchemy.create_engine("sqlite://"))


@pytest.fixture
def load_command(rec, url, tmp_path, monkeypatch):
    """Reads standard input, and stages it in a folder that the test can watch."""
    (tmp_path / "staging").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "staging"))
    return [*ITEMCF, "load", "--url", url, "--schema", rec.schema], lambda: list((tmp_path / "staging").iterdir())


@pytest.mark.parametrize("source", ["-", "ratings.csv"])
@pytest.mark.parametrize(
    ("limit", "size", "cause"),
    [(resource.RLIMIT_FSIZE, 100_000, "ulimit -f"), (resource.RLIMIT_AS, 300_000_000, "ulimit -v")],
)
def test_a_limit_on_the_process_is_named(load_command, tmp_path, source, limit, size, cause):
    command, staged = load_command
    rows = "".join(f"{n},{n % 997},5\n" for n in range(200_000))
    (tmp_path / "ratings.csv").write_text(rows)
    done = subprocess.run(
        [*command, source],
        input=rows,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(limit, (size, size)),
    )
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr, staged()) == (1, True, False, []), (
        done.stderr
    )


def test_a_full_tmpdir_is_named(rec, monkeypatch):
    monkeypatch.setattr("tempfile.NamedTemporaryFile", lambda **_: Path("/dev/full").open("wb"))  # noqa: SIM115
    with Path(__file__).open() as stream, pytest.raises(ItemCFError, match="Set TMPDIR"):
        rec.load(stream)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_load_leaves_no_staging_files(load_command, number):
    command, staged = load_command
    with started(*command, "-", stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as load:
        eventually(lambda: any(any(folder.glob("rows/*")) for folder in staged()))
        load.send_signal(number)
        load.wait(30)
        assert "Traceback" not in load.stderr.read()
    if number == signal.SIGKILL:  # then the next load clears up
        subprocess.run([*command, "-"], input="1,1,5\n", capture_output=True, text=True, check=True)
    assert staged() == []
