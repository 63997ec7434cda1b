import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from itemcf_db import ItemCFError

COLUMNS = {"user": "Who", "item": "sku", "rating": "stars", "time": "at"}
TABLE = '(id serial, "Who" int, sku text, stars numeric, at timestamptz DEFAULT clock_timestamp(), note text)'
LATEST = """SELECT DISTINCT ON ("Who", sku) "Who", sku, stars::float8, at FROM "Orders"
            WHERE "Who" IS NOT NULL AND sku <> '' AND stars < 'NaN' ORDER BY "Who", sku, at DESC"""


@pytest.fixture
def follow(rec, sql):
    sql(f'CREATE SCHEMA {rec.schema}; CREATE TABLE "Orders" {TABLE}')
    return lambda: rec.follow(f'{rec.schema}."Orders"', **COLUMNS)


@pytest.fixture
def in_step(sql):
    return lambda: sql("SELECT * FROM ratings ORDER BY 1, 2") == sql(LATEST)


def order(user, sku, stars):
    return f"""INSERT INTO "Orders" ("Who", sku, stars) VALUES ({user}, '{sku}', {stars})"""


@pytest.mark.parametrize("partitioned", [False, True])
def test_ratings_follow_every_kind_of_write(rec, sql, follow, in_step, partitioned):
    if partitioned:
        sql(f"""DROP TABLE "Orders"; CREATE TABLE "Orders" {TABLE} PARTITION BY LIST (sku);
                CREATE TABLE a PARTITION OF "Orders" FOR VALUES IN ('a');
                CREATE TABLE b PARTITION OF "Orders" DEFAULT""")
    sql(";".join([order(1, "a", 1), order(1, "a", 2), order("NULL", "a", 2)]))
    assert (follow().skipped, in_step()) == (1, True)
    for write, ratings, unusable in [
        (order(1, "a", 3), 1, 1),
        ('DELETE FROM "Orders" WHERE stars = 3', 1, 1),
        (order(2, "b", "'NaN'") + ";" + order(2, "", 1), 1, 3),
        ("""UPDATE "Orders" SET stars = 4 WHERE sku = 'b'""", 2, 2),
        ("""UPDATE "Orders" SET sku = 'c' WHERE stars = 1""", 4, 1),
        ("""UPDATE "Orders" SET note = 'x'""", 4, 1),
        ('DELETE FROM "Orders" WHERE "Who" = 1', 2, 1),
        ('TRUNCATE "Orders"', 0, 0),
    ]:
        sql(write)
        assert (in_step(), rec.status().ratings, rec.status().unusable_rows) == (True, ratings, unusable), write


def test_no_gap_between_the_copy_and_the_triggers(rec, sql, connect, follow, in_step):
    sql("""INSERT INTO "Orders" ("Who", sku, stars) SELECT n % 50, n % 9, n % 5 FROM generate_series(1, 20000) n""")

    def write(seed):
        draw, connection = random.Random(seed), connect()
        while not started.done() or draw.random() > 0.01:
            connection.execute(order(draw.randrange(3), draw.randrange(3), draw.randrange(5)))
            connection.execute(
                'DELETE FROM "Orders" WHERE id = (SELECT max(id) - %s FROM "Orders")', [draw.randrange(3)]
            )

    with ThreadPoolExecutor(3) as pool:
        started = pool.submit(follow)
        list(pool.map(write, range(2)))
    started.result()
    rec.refresh()
    assert in_step()


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ"])
def test_writers_of_one_pair_never_fail_each_other(rec, sql, connect, follow, in_step, isolation):
    sql(";".join([order(1, "a", 1), order(1, "a", 2), order(2, "b", 2)]))
    follow()
    first, second = connect(), connect()
    first.execute('BEGIN; DELETE FROM "Orders" WHERE id = 1')
    second.execute(f'BEGIN ISOLATION LEVEL {isolation}; DELETE FROM "Orders" WHERE id = 2')
    first.execute("COMMIT")
    second.execute("COMMIT")
    rec.refresh()
    assert in_step() and rec.status().ratings == 1


def test_a_changed_column_fails_no_write(rec, sql, follow):
    follow()
    sql('ALTER TABLE "Orders" RENAME stars TO points; INSERT INTO "Orders" ("Who", sku, points) VALUES (1, 1, 1)')
    sql("""ALTER TABLE "Orders" RENAME points TO stars; ALTER TABLE "Orders" ALTER at TYPE text;
           INSERT INTO "Orders" ("Who", sku, stars, at) VALUES (1, 1, 1, 'soon')""")
    assert rec.status().unusable_rows == 2


@pytest.mark.parametrize("leave", ["unfollow", "drop"])
def test_the_triggers_are_removed(rec, sql, follow, leave):
    sql(order(1, "a", 1))
    follow()
    follow()
    triggers = """SELECT count(*) FROM pg_trigger WHERE tgrelid = '"Orders"'::regclass"""
    assert sql(triggers) == [(4,)]
    getattr(rec, leave)()
    sql(order(2, "a", 1))
    assert (sql(triggers), rec.status().ratings) == ([(0,)], leave == "unfollow")


def test_what_cannot_be_followed(rec, follow):
    follow()
    for table, columns in (("nowhere", COLUMNS), (f"{rec.schema}.ratings", COLUMNS)):
        with pytest.raises(ItemCFError, match="no table"):
            rec.follow(table, **columns)
    with pytest.raises(ItemCFError, match="holds no times"):
        rec.follow(f'{rec.schema}."Orders"', **COLUMNS | {"time": "note"})


def test_other_columns_are_never_read(sql, follow, in_step):
    odd = r"""INSERT INTO "Orders" ("Who", sku, stars, extra) VALUES (1, 'a', 1, '"\u0000"')"""
    sql(f'ALTER TABLE "Orders" ADD extra json; {odd}')
    follow()
    sql(odd)
    assert in_step()


def test_a_forgotten_users_rows_do_not_come_back(rec, sql, follow):
    follow()
    sql(order(1, "a", 1))
    rec.forget_user(1)
    sql('DELETE FROM "Orders"')
    assert sql("SELECT * FROM followed_rows") == []


def test_a_locked_or_refused_pair_holds_up_no_other(rec, sql, connect, follow):
    follow()
    sql("ALTER TABLE ratings ADD CHECK (item_id <> 'refused')")
    holder = connect(autocommit=False)
    holder.execute(order(1, "a", 1))
    for write in (order(1, "a", 2), order(2, "refused", 2), order(3, "b", 3)):
        sql(write)
    assert sql("SELECT user_id FROM ratings") == [(3,)]
    assert (rec.refresh().ratings, rec.status().unusable_rows, rec.status().pending_changes) == (1, 1, 1)
    holder.commit()
    rec.refresh()
    assert sql("SELECT rating FROM ratings WHERE user_id = 1") == [(2,)]


def test_serializable_writers_do_not_conflict_through_us(rec, connect, follow, in_step):
    follow()
    writers = connect(), connect()
    for user, writer in enumerate(writers):
        writer.execute(f"BEGIN ISOLATION LEVEL SERIALIZABLE; {order(user, 'a', 1)}")
    for writer in writers:
        writer.execute("COMMIT")
    assert rec.refresh().ratings == 2 and in_step()


def test_following_again_catches_up_with_missed_deletes(sql, follow, in_step):
    sql(order(1, "a", 1) + ";" + order(2, "a", 1))
    follow()
    sql('ALTER TABLE "Orders" DISABLE TRIGGER USER; DELETE FROM "Orders" WHERE id = 1')
    follow()
    assert in_step()
