"""What the released commit stored opens whole. released/ holds its dump, and the answers that it gave."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY

import psycopg
import pytest
from psycopg import sql as compose
from support import answers, eventually, run_program, working

from itemcf_db import ItemCFError, Recommender
from itemcf_db.store.connection.database import Database
from itemcf_db.store.schema import changing, definitions, migrate, shape

RELEASED = Path(__file__).parent / "released"
AS_RELEASED = json.loads((RELEASED / "0001.json").read_text())
ANSWERS = dict(AS_RELEASED)
# That release listed an unavailable item as similar.
SOLD_OUT = "film 7"
AVAILABLE = [row[1:] for row in ANSWERS["similar_items"] if row[1] != SOLD_OUT]
ANSWERS["similar_items"] = [[rank, *row] for rank, row in enumerate(AVAILABLE, 1)]
ANSWERS["picks"] = [[*row[:3], ANY] if row[3] == SOLD_OUT else row for row in ANSWERS["picks"]]
PICKS = "SELECT * FROM reports.picks ORDER BY 1, 2"
COLUMNS = """SELECT table_name, array_agg(column_name::text) FROM information_schema.columns
             WHERE table_schema = 'itemcf' AND table_name !~ '^(itemcf_version|follow)' GROUP BY 1"""
LAYOUT = """
SELECT attrelid::regclass::text, attname, format_type(atttypid, NULL) || attnotnull FROM pg_attribute, pg_class c
WHERE c.oid = attrelid AND relnamespace = 'itemcf'::regnamespace AND attnum > 0 AND NOT attisdropped
UNION ALL SELECT 'function', proname, pg_get_functiondef(oid) FROM pg_proc
WHERE pronamespace = 'itemcf'::regnamespace AND proname !~ '_arguments$|^_follow$' ORDER BY 1, 2"""


@pytest.fixture(scope="module")
def restored(url):
    """A database to copy, restored from the dump."""
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute("CREATE ROLE old_owner LOGIN; CREATE ROLE old_analyst LOGIN; CREATE ROLE old_app LOGIN")
        admin.execute("CREATE DATABASE released")
    target = url.replace("/postgres?", "/released?")
    run_program("psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", target, "-f", RELEASED / "0001.sql")
    return "released"


@pytest.fixture
def old(restored, new_database):
    url, admin = new_database(f"TEMPLATE {restored}")
    urls = {who: url.replace("itemcf@", f"old_{who}@") for who in ("owner", "analyst", "app")}
    clients = {who: Recommender(address) for who, address in urls.items()}
    yield SimpleNamespace(url=url, urls=urls, admin=admin, **clients)
    for client in clients.values():
        client.close()


def revision(old):
    return old.admin.execute("TABLE itemcf.itemcf_version").fetchone()[0]


def plain(value):
    return json.loads(json.dumps(value, default=astuple))


def asked(rec):
    """The questions of released/make_0001.py."""
    return plain(
        {
            "predict": [rec.predict(user, "film 2") for user in range(1, 42)],
            "recommend": [rec.recommend(user, 20) for user in (1, 2, 3, 100, 999)],
            "recommend_for": rec.recommend_for(["film 1", "film 4"]),
            "similar_items": [astuple(row)[:-1] for row in rec.similar_items("film 2")],
            "explain_recommendation": rec.explain_recommendation(1, rec.recommend(1)[0].item_id),
        }
    ) | {"picks": ANSWERS["picks"]}


def test_every_row_is_there(old):
    def rows():
        query = compose.SQL("SELECT r::text FROM (SELECT {} FROM itemcf.{}) r ORDER BY 1")
        return {
            table: old.admin.execute(
                query.format(compose.SQL(", ").join(map(compose.Identifier, names)), compose.Identifier(table))
            ).fetchall()
            for table, names in columns
        }

    columns = old.admin.execute(COLUMNS).fetchall()
    before = rows()
    migrate.upgrade(Database(old.urls["owner"]))
    assert rows() == before and all(before.values())
    assert (old.owner.status().following, revision(old)) == ("public.orders", shape.head())


def test_the_old_model_gives_the_same_answers(old):
    assert (asked(old.owner), revision(old)) == (ANSWERS, shape.head())


def test_an_upgraded_schema_is_laid_out_as_a_new_one(old, new_database):
    url, fresh = new_database()
    Recommender(url).init(item_type="text")
    old.owner.status()
    assert old.admin.execute(LAYOUT).fetchall() == fresh.execute(LAYOUT).fetchall()


def test_a_foreign_key_to_ratings_does_not_stop_the_upgrade(old):
    old.admin.execute("CREATE TABLE reviews AS SELECT user_id, item_id FROM itemcf.ratings")
    old.admin.execute("ALTER TABLE reviews ADD FOREIGN KEY (user_id, item_id) REFERENCES itemcf.ratings")
    assert (asked(old.owner), revision(old)) == (ANSWERS, shape.head())
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        old.admin.execute("DELETE FROM itemcf.ratings")


def test_the_users_settings_for_ratings_stay(old):
    old.admin.execute("ALTER INDEX itemcf.ratings_pkey SET (fillfactor = 70)")
    old.admin.execute("ALTER TABLE itemcf.ratings SET (autovacuum_vacuum_scale_factor = 0.5)")
    old.owner.status()
    options = "SELECT reloptions FROM pg_class WHERE relname IN ('ratings', 'ratings_pkey') ORDER BY relname"
    assert old.admin.execute(options).fetchall() == [(["autovacuum_vacuum_scale_factor=0.5"],), (["fillfactor=70"],)]


def test_pending_changes_are_taken_in(old):
    done = old.owner.refresh(auto_build=False)
    assert (done.ratings, done.items, done.settings["stored_neighbors"]) == (422, 26, 8)
    assert (old.owner.status().pending_changes, old.owner.status().problems) == (0, [])


@pytest.mark.parametrize("by_superuser", [False, True])
def test_the_grants_hold(old, by_superuser):
    (Recommender(old.url) if by_superuser else old.owner).status()
    assert (asked(old.analyst), old.analyst.status().ratings) == (ANSWERS, 421)
    old.app.rate(1, "film 3", 2)
    old.app.record(1, "film 24", "view")
    assert old.app.forget_user(5) == 10
    with pytest.raises(ItemCFError, match="permission denied"):
        old.analyst.forget_user(6)
    assert old.owner.build().users == 44


def test_following_goes_on(old):
    old.owner.status()
    with psycopg.connect(old.urls["app"]) as application:
        application.execute(
            "INSERT INTO public.orders VALUES (500, 'film 1', 5); DELETE FROM orders WHERE customer = 100"
        )
    users = old.admin.execute("SELECT DISTINCT user_id FROM itemcf.ratings WHERE user_id >= 100 ORDER BY 1").fetchall()
    assert (users, old.owner.status().unusable_rows) == ([(101,), (102,), (103,), (104,), (500,)], 1)


def test_a_table_that_was_followed_with_no_rating_goes_on_and_can_become_events(old):
    old.admin.execute("""DELETE FROM itemcf.ratings WHERE user_id < 100; UPDATE itemcf.ratings SET rating = 1;
                         ALTER TABLE orders RENAME customer TO "käufer\\000"; DELETE FROM itemcf.model""")
    for (definition,) in old.admin.execute(
        "SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgname ~ '^itemcf_'"
    ).fetchall():
        renamed = definition.replace("'stars'", "''").replace("'customer'", "'käufer\\000'")
        old.admin.execute(renamed.replace("CREATE", "CREATE OR REPLACE"))
    assert old.owner.status(stale_after=1e12).problems == []  # the dump's pending changes are as old as the dump
    old.admin.execute("INSERT INTO orders VALUES (100, 'film 5'); DELETE FROM orders WHERE sku <> 'film 5'")
    stored = "SELECT user_id, item_id, rating FROM itemcf.ratings"
    assert old.admin.execute(stored).fetchall() == [(100, "film 5", 1)]
    assert old.owner.sync().problems == [] and old.admin.execute(stored).fetchall() == [(100, "film 5", 1)]
    old.owner.record(100, "film 5", "view")
    old.owner.follow("orders", user="käufer\\000", item="sku", time="at")
    old.owner.refresh()
    assert old.admin.execute(stored).fetchall() == [(100, "film 5", 2.1)]


def test_the_application_writes_on_through_the_upgrade(old):
    def write():
        with psycopg.connect(old.urls["app"], autocommit=True) as application:
            while not upgraded.is_set():
                written.append(1000 + len(written))
                application.execute("INSERT INTO public.orders VALUES (%s, 'film 1', 5)", [written[-1]])
                application.execute("SELECT * FROM itemcf.recommend(1)")

    written, upgraded = [], threading.Event()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            eventually(lambda: written)
            old.owner.refresh()
        finally:
            upgraded.set()
    writing.result()
    assert old.owner.refresh().ratings == 422 + len(written)


def test_calls_that_wait_for_the_upgrade_are_answered(old, monkeypatch):
    calls = [
        "recommend(1)",
        "recommend(1, rank_by => 'rating')",
        "predict(1, 'film 1')",
        "explain_prediction(1, 'film 1')",
        "explain_recommendation(1, 'film 1')",
        "similar_items('film 1')",
    ]
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    apply, answers = definitions.apply, []

    def ask(call):
        with psycopg.connect(old.urls["analyst"], autocommit=True) as analyst:
            return analyst.execute(f"SELECT * FROM itemcf.{call}").fetchall()

    def apply_while_calls_wait(session, names=None):
        apply(session, names)
        if names:  # the titles are indexed first, and nobody waits for that
            assert [ask(call) for call in calls[:-1]] == before
        else:
            answers.extend(pool.submit(ask, call) for call in calls)
            eventually(lambda: old.admin.execute(waiting).fetchone() == (len(calls),))

    before = [ask(call) for call in calls[:-1]]
    monkeypatch.setattr(definitions, "apply", apply_while_calls_wait)
    with ThreadPoolExecutor(len(calls)) as pool:
        old.owner.status()
    *same, similar = [answer.result() for answer in answers]
    assert same == before and similar


def test_an_analysts_views_still_work(old):
    old.owner.status()
    with psycopg.connect(old.urls["analyst"]) as analyst:
        assert plain(analyst.execute(PICKS).fetchall()) == ANSWERS["picks"]
        analyst.execute("REFRESH MATERIALIZED VIEW reports.basket")
        basket = analyst.execute("TABLE reports.basket").fetchall()
    assert plain(basket) == [row[:4] for row in ANSWERS["recommend_for"]]


def test_views_outlast_new_arguments_and_a_dump(old, new_database, monkeypatch):
    def with_one_more_argument(text):
        head, rest = text.split(")\nRETURNS", 1)
        return f"{head}, later int DEFAULT 0)\nRETURNS{rest}"

    old.owner.status()
    grown = {name: with_one_more_argument(definitions.definitions()[name]) for name in ("recommend", "similar_items")}
    later = definitions.definitions() | grown
    monkeypatch.setattr(definitions, "definitions", lambda: later)
    changing.change(Database(old.urls["owner"]), definitions.apply)

    copy_url, copy = new_database()
    run_program("psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", copy_url, input=run_program("pg_dump", "-d", old.url))
    for connection in (old.admin, copy):
        assert plain(connection.execute(PICKS).fetchall()) == ANSWERS["picks"]
        assert connection.execute("SELECT count(*) FROM itemcf.recommend(1, 3, later => 1)").fetchone() == (3,)
    assert asked(old.analyst) == ANSWERS
    old.admin.execute("DROP SCHEMA reports CASCADE")
    old.owner.drop()
    assert old.admin.execute("SELECT to_regnamespace('itemcf')").fetchone() == (None,)


def give_everything_by_default(old, name):
    old.admin.execute(f'ALTER DEFAULT PRIVILEGES FOR ROLE old_owner IN SCHEMA itemcf GRANT ALL ON TABLES TO "{name}"')
    old.admin.execute(f'GRANT ALL ON ALL TABLES IN SCHEMA itemcf TO "{name}"')


def test_access_that_only_default_privileges_gave_is_closed(old, role):
    anon, _ = role()
    old.admin.execute("GRANT USAGE ON SCHEMA itemcf TO PUBLIC")  # as `public` is
    for name in (anon, "old_app"):
        give_everything_by_default(old, name)
    old.owner.status()
    held = "SELECT count(*) FROM information_schema.table_privileges WHERE grantee = %s"
    assert old.admin.execute(held, [anon]).fetchone() == (0,)
    assert (asked(old.analyst), old.app.forget_user(5)) == (ANSWERS, 10)


def test_a_role_that_was_given_the_schema_keeps_what_default_privileges_added(old):
    give_everything_by_default(old, "old_analyst")
    old.owner.status()
    assert asked(old.analyst) == ANSWERS


def test_a_new_client_serves_before_the_owner_has_upgraded(old):
    assert (asked(old.analyst), revision(old)) == (AS_RELEASED, "0001")
    with pytest.raises(ItemCFError, match="only its owner can upgrade"):
        old.app.load([(1, "film 1", 5)])
    for newer_call in (old.app.trending, lambda: old.app.record(1, "film 1")):
        with pytest.raises(ItemCFError, match="its owner can upgrade it"):
            newer_call()


@pytest.fixture
def newer(live, sql):
    """A schema that a later release has upgraded, and the answers from before."""
    before = answers(live)
    sql("UPDATE itemcf_version SET version_num = '9999'")
    sql("ALTER TABLE items ADD note text; ALTER TABLE builds ADD note text; ALTER TABLE model ADD note text")
    return before


def test_an_older_client_serves_from_a_newer_schema(newer, live, url):
    with Recommender(url, live.schema) as older:
        assert answers(older) == answers(live) == newer
        older.rate(1, 500, 5)
        assert older.unrate(1, 500)


@pytest.mark.parametrize("job", ["build", "refresh", "evaluate", "drop", "init", "unfollow"])
def test_an_older_clients_jobs_refuse_a_newer_schema(newer, live, job):
    with pytest.raises(ItemCFError, match=r"revision 9999, which is newer.*Upgrade"):
        getattr(live, job)()


def test_an_older_worker_says_that_it_is_too_old(newer, live):
    with working(live):
        eventually(lambda: "revision 9999" in str(live.status().problems))
