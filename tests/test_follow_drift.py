"""Whatever happens to a followed table, we catch up or say so."""

import random
import subprocess
from contextlib import suppress

import psycopg
import pytest
from following import COLUMNS, LATEST, TABLE, order
from support import ITEMCF, eventually, new_server, run_program, started, working

from itemcf_db import ItemCFError, Recommender
from itemcf_db.jobs import sync

PARTITIONED = f"""DROP TABLE "Orders"; CREATE TABLE whole {TABLE} PARTITION BY LIST (sku);
                  CREATE TABLE a PARTITION OF whole FOR VALUES IN ('a'); CREATE TABLE rest PARTITION OF whole DEFAULT"""
SWAP = f"""CREATE TABLE fresh {TABLE}; INSERT INTO fresh SELECT * FROM "Orders" WHERE "Who" <> 1;
           ALTER TABLE "Orders" RENAME TO retired; ALTER TABLE fresh RENAME TO "Orders" """


@pytest.fixture(autouse=True)
def comparing_often(monkeypatch):
    monkeypatch.setattr(sync, "SHORTEST_REST", dict.fromkeys(sync.SHORTEST_REST, 0.1))


@pytest.fixture(params=["sync", "build", "worker"])
def catches_up(request, rec, in_step):
    def check():
        if request.param == "worker":
            with working(rec):
                eventually(lambda: in_step() and not rec.status().problems)
        else:
            getattr(rec, request.param)()
        assert in_step() and rec.status().problems == []

    return check


@pytest.mark.parametrize("columns", [{}, {"rating": None, "amount": "stars"}])
def test_the_applications_own_trigger_changes_the_row(sql, follow, in_step, columns):
    follow(**columns)
    sql("""CREATE FUNCTION cap() RETURNS trigger LANGUAGE plpgsql AS
           'BEGIN UPDATE "Orders" SET stars = 5 WHERE id = NEW.id AND stars > 5; RETURN NULL; END';
           CREATE TRIGGER cap AFTER INSERT ON "Orders" FOR EACH ROW EXECUTE FUNCTION cap()""")
    sql(order(1, "a", 9))
    assert in_step() and sql("SELECT rating FROM ratings") == [(5,)]
    sql('DELETE FROM "Orders"')
    assert in_step()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            f'{PARTITIONED}; ALTER TABLE rest RENAME TO "Orders"',
            f"{order(3, 'b', 3, 'whole')}; {order(4, 'a', 3, 'whole')}",
        ),
        (f'{PARTITIONED}; ALTER TABLE whole RENAME TO "Orders"; {order(5, "a", 1)}', "DROP TABLE a"),
        ("SELECT", f'CREATE TABLE child () INHERITS ("Orders"); {order(3, "b", 3, "child")}'),
        ("SELECT", SWAP),
        ("SELECT", f'SET session_replication_role = replica; {order(3, "b", 3)}; DELETE FROM "Orders" WHERE "Who" = 1'),
        ("SELECT", "DELETE FROM ratings WHERE user_id = 1; UPDATE ratings SET rating = 1"),
        (
            'ALTER TABLE "Orders" ALTER at TYPE timestamp',
            """SET timezone = 'Asia/Tokyo'; ALTER TABLE "Orders" ALTER at TYPE timestamptz""",
        ),
    ],
    ids=["through a parent", "a partition dropped", "a child", "swapped", "replicated", "our side", "a zone"],
)
def test_what_no_trigger_sees(sql, follow, in_step, catches_up, before, after):
    sql(f"{before}; {order(1, 'b', 4)}; {order(2, 'b', 4)}")
    follow()
    sql(after)
    assert not in_step()
    catches_up()
    sql(f"RESET session_replication_role; {order(6, 'b', 2)}")
    assert in_step()


def test_a_swapped_table_is_reported_until_it_has_the_triggers_and_the_old_one_has_none(rec, sql, follow):
    follow()
    sql(SWAP)
    assert "lacks our triggers" in rec.status().problems[0]
    rec.sync()
    assert sql("SELECT count(*) FROM pg_trigger WHERE tgrelid = 'retired'::regclass") == [(0,)]


def test_a_renamed_column_is_found(rec, sql, follow):
    follow()
    sql("""ALTER TABLE "Orders" RENAME stars TO points; INSERT INTO "Orders" ("Who", sku, points) VALUES (1, 'a', 4)""")
    rec.refresh()
    sql("""INSERT INTO "Orders" ("Who", sku, points) VALUES (2, 'a', 2)""")
    assert sql("SELECT rating FROM ratings ORDER BY user_id") == [(4,), (2,)] and rec.status().problems == []


@pytest.mark.parametrize(
    ("breaking", "mending", "message"),
    [
        ('ALTER TABLE "Orders" RENAME TO away', 'ALTER TABLE away RENAME TO "Orders"', "does not exist"),
        ('ALTER TABLE "Orders" DROP stars', 'ALTER TABLE "Orders" ADD stars numeric DEFAULT 2', "no column 'stars'"),
        (
            """ALTER TABLE "Orders" ALTER "Who" TYPE text USING 'c' || "Who" """,
            """ALTER TABLE "Orders" ALTER "Who" TYPE int USING substr("Who", 2)::int""",
            "now have ids, a value or a time that cannot",
        ),
        ("""UPDATE "Orders" SET stars = 'NaN'""", 'UPDATE "Orders" SET stars = 3', "cannot be read"),
    ],
)
def test_a_source_that_cannot_be_read_empties_nothing(rec, sql, follow, in_step, breaking, mending, message):
    sql(f"{order(1, 'a', 4)}; {order(2, 'a', 4)}")
    follow()
    sql(breaking)
    assert message in rec.sync().problems[0] and rec.build().ratings == 2 and message in rec.status().problems[0]
    sql(mending)
    with working(rec):
        eventually(lambda: not rec.status().problems)
    assert in_step()


def test_rows_whose_ids_no_longer_fit_are_reported(rec, sql, follow):
    sql(f"{order(1, 'a', 4)}; {order('NULL', 'a', 4)}")
    follow()
    assert rec.status().problems == []
    sql(f"""ALTER TABLE "Orders" ALTER "Who" TYPE text; {order("'C-2'", "a", 4)}""")
    assert "1 in all, whose ids are not of this schema's types" in rec.sync().problems[0]


def test_a_renamed_table_that_is_followed_again_is_the_same_table(rec, sql, follow):
    sql(f"{order(1, 'a', 4)}; {order(2, 'a', 4)}")
    follow()
    sql('ALTER TABLE "Orders" RENAME TO sales; ALTER TABLE sales DISABLE TRIGGER USER; DELETE FROM sales WHERE id = 1')
    rec.follow(f"{rec.schema}.sales", **COLUMNS)
    assert sql("SELECT user_id FROM ratings") == [(2,)]


def test_a_source_that_nobody_compares_is_reported(rec, sql, follow):
    follow()
    sql("UPDATE followed SET compared_at = now() - interval '2 hours'")
    assert "last compared" in rec.status().problems[0] and rec.sync().problems == []


def test_a_forgotten_user_stays_forgotten(rec, sql, follow):
    sql(f"{order(1, 'a', 4)}; {order(2, 'a', 4)}")
    follow()
    rec.forget_user(1)
    for step in (lambda: sql(f'UPDATE "Orders" SET stars = 3; {order(1, "b", 4)}'), rec.sync, rec.unfollow, follow):
        step()
        assert sql("SELECT user_id FROM ratings") == [(2,)]
    sql("DELETE FROM forgotten WHERE user_hash = _user_hash(1)")
    assert rec.sync().rows == 2


def test_ratings_by_other_routes_are_left_alone(rec, sql, follow):
    sql(order(1, "a", 4))
    follow()
    rec.rate(1, "b", 2)
    rec.rate(3, "a", 2)
    rec.sync()
    sql('TRUNCATE "Orders"')
    rec.sync()
    assert sql("SELECT user_id, item_id FROM ratings ORDER BY 1") == [(1, "b"), (3, "a")]


def test_rows_that_the_owner_may_not_read_are_not_taken(rec, sql, role):
    owner, owner_url = role()
    sql(f"""CREATE SCHEMA {rec.schema} AUTHORIZATION "{owner}"; CREATE TABLE "Orders" {TABLE};
            GRANT SELECT, TRIGGER ON "Orders" TO "{owner}"; {order(1, "a", 4)}; {order(2, "a", 4)}""")
    with Recommender(owner_url, rec.schema) as own:
        own.follow(f'{rec.schema}."Orders"', **COLUMNS)
        for hiding in (
            'REVOKE SELECT ON "Orders" FROM "{0}"; GRANT SELECT (note) ON "Orders" TO "{0}"',
            'GRANT SELECT ON "Orders" TO "{0}"; ALTER TABLE "Orders" ENABLE ROW LEVEL SECURITY',
        ):
            sql(f"{hiding.format(owner)}; {order(3, 'secret', 4)}")
            assert sql("SELECT 1 FROM follow_queue WHERE user_id = 3") == []
            assert rec.sync().problems and own.status().problems and own.status().ratings == 2
        sql(f"""CREATE POLICY few ON "Orders" USING ("Who" < 2); {order(4, "secret", 4)}; {order(1, "b", 4)}""")
        assert rec.sync().problems == []  # by a superuser, who reads as the owner
        assert sql("SELECT user_id, item_id FROM ratings ORDER BY 2") == [(1, "a"), (1, "b")]
        assert "Row-level security" in own.follow(f'{rec.schema}."Orders"', **COLUMNS).notices[0]


def test_a_dump_of_our_schema_restores_in_place_and_elsewhere(new_database):
    (url, shop), (other_url, _) = new_database(), new_database()
    shop.execute(f'CREATE TABLE "Orders" {TABLE}; {order(1, "a", 4)}')
    with Recommender(url) as rec, Recommender(other_url) as elsewhere:
        rec.follow("Orders", **COLUMNS)
        dump = run_program("pg_dump", "-n", "itemcf", "-d", url)
        shop.execute(f"DROP SCHEMA itemcf CASCADE; {order(2, 'a', 4)}")
        for target in (url, other_url):
            run_program("psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", target, input=dump)
        assert "does not exist" in elsewhere.sync().problems[0] and elsewhere.status().ratings == 1
        assert rec.status().problems and rec.sync().problems == []
        shop.execute(order(3, "a", 4))
        assert rec.status().ratings == 3


def test_writes_that_come_by_logical_replication():
    logical = new_server("wal_level = logical", "max_wal_senders = 4", "fsync = off")
    with logical as server, psycopg.connect(server.url, autocommit=True) as shop:
        shop.execute("CREATE DATABASE copy")
        copy_url = server.url.replace("/postgres?", "/copy?")
        shop.execute(f'CREATE TABLE "Orders" {TABLE}; CREATE PUBLICATION orders FOR TABLE "Orders"')
        shop.execute("SELECT pg_create_logical_replication_slot('copy', 'pgoutput')")
        with psycopg.connect(copy_url, autocommit=True) as copy, Recommender(copy_url) as rec:
            copy.execute(f'CREATE TABLE "Orders" {TABLE}')
            rec.follow("Orders", **COLUMNS)
            copy.execute(
                f"CREATE SUBSCRIPTION copy CONNECTION '{server.url}' PUBLICATION orders WITH (create_slot = false)"
            )
            shop.execute(order(1, "a", 4))
            with working(rec):
                eventually(lambda: rec.status().ratings == 1)


@pytest.mark.parametrize(("seed", "as_events"), [(0, False), (1, False), (2, True), (3, True)])
def test_random_writes_changes_kills_and_restores_end_in_step(new_database, seed, as_events):
    url, shop = new_database()
    draw, rec = random.Random(seed), Recommender(url)
    shop.execute(f'CREATE TABLE "Orders" {TABLE}; {order(0, "a", 1)}')
    rec.follow("Orders", **COLUMNS | ({"rating": False, "amount": "stars"} if as_events else {}))
    dumps = [run_program("pg_dump", "-n", "itemcf", "-d", url)]

    def write():
        user, sku = draw.randrange(8), draw.choice("abcd")
        return draw.choice(
            [
                *[order(user, sku, draw.randrange(1, 6))] * 4,
                order("NULL", sku, 1),
                f'INSERT INTO "Orders" SELECT * FROM "Orders" WHERE "Who" = {user} LIMIT 1',
                f"""UPDATE "Orders" SET stars = {draw.randrange(1, 6)} WHERE sku = '{sku}' AND "Who" < {user}""",
                f'UPDATE "Orders" SET "Who" = {draw.randrange(8)} WHERE "Who" = {user}',
                f"""DELETE FROM "Orders" WHERE "Who" = {user} AND sku <= '{sku}'""",
            ]
        )

    def change():
        return draw.choice(
            [
                """INSERT INTO "Orders" ("Who", sku, stars, at)
                   SELECT 100 + n % 40, n % 9, 3, now() - n * interval '1 s' FROM generate_series(1, 10500) n""",
                'DELETE FROM "Orders" WHERE "Who" >= 100',
                'TRUNCATE "Orders"',
                f"{SWAP}; DROP TABLE retired",
                f'ALTER TABLE "Orders" ALTER "Who" TYPE {draw.choice(["bigint", "int"])}',
                """ALTER TABLE "Orders" RENAME sku TO code; DELETE FROM "Orders" WHERE "Who" = 2;
                   ALTER TABLE "Orders" RENAME code TO sku""",
                f'ALTER TABLE "Orders" DISABLE TRIGGER USER; {write()}; ALTER TABLE "Orders" ENABLE TRIGGER USER',
                'CREATE INDEX ON "Orders" ("Who")',
                f"BEGIN; {write()}; ROLLBACK",
                f"BEGIN ISOLATION LEVEL SERIALIZABLE; {write()}; COMMIT",
            ]
        )

    def kill_a_sync():
        waiting = """SELECT pid FROM pg_stat_activity
                     WHERE datname = current_database() AND xact_start IS NOT NULL AND pid <> pg_backend_pid()"""
        with started(*ITEMCF, "sync", "--url", url, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            eventually(lambda: process.poll() is not None or shop.execute(waiting).fetchone())

    def restore():
        dumps.append(run_program("pg_dump", "-n", "itemcf", "-d", url))
        shop.execute("DROP SCHEMA itemcf CASCADE")
        run_program("psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", url, input=draw.choice(dumps))
        rec.close()

    def refresh():
        with suppress(ItemCFError):  # there may be nothing to build on
            rec.refresh()

    steps = [lambda: shop.execute(write()), lambda: shop.execute(change()), refresh, kill_a_sync, restore]
    ours, theirs = "TABLE itemcf.ratings", LATEST
    if as_events:
        ours = "SELECT user_id, item_id, amount, happened_at FROM itemcf.events"
        theirs = 'SELECT "Who", sku, stars::float8, at FROM "Orders" WHERE "Who" IS NOT NULL'
    for _ in range(4):
        for step in draw.choices(steps, weights=(24, 8, 2, 1, 1), k=20):
            step()
        shop.execute(order(0, "a", 1))
        assert rec.sync().problems == []
        assert sorted(shop.execute(ours)) == sorted(shop.execute(theirs))
        assert not as_events or sorted(shop.execute("TABLE itemcf.ratings")) == sorted(
            shop.execute("SELECT * FROM itemcf._event_pairs()")
        )
    rec.close()
