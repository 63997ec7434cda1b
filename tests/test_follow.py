"""Following a plain table: its writes count at commit, and are never the worse for it."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from following import COLUMNS, TABLE, order
from support import eventually, working

from itemcf_db import ItemCFError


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
    sql("""INSERT INTO "Orders" ("Who", sku, stars, at) VALUES (2, 1, 1, '2024-01-31')""")
    rec.sync()
    assert (rec.status().unusable_rows, rec.status().ratings) == (1, 2)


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


def test_what_cannot_be_followed(rec, follow, sql):
    follow(time="note")  # while it is empty, any text may turn out to be times
    sql("""INSERT INTO "Orders" ("Who", sku, stars, note) VALUES (1, 'a', 1, 'gift')""")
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
    assert sql("TABLE followed_owners") == sql("TABLE follow_queue") == sql("TABLE ratings") == []


def test_a_locked_or_refused_pair_holds_up_no_other(rec, sql, connect, follow):
    follow()
    sql("ALTER TABLE ratings ADD CHECK (item_id <> 'refused')")
    holder = connect(autocommit=False)
    holder.execute(order(1, "a", 1))
    for write in (order(1, "a", 2), order(2, "refused", 2), order(3, "b", 3)):
        sql(write)
    assert sql("SELECT user_id FROM ratings") == [(3,)]
    assert rec.refresh().ratings == 1 and "violates check constraint" in rec.status().problems[0]
    holder.commit()
    rec.refresh()
    assert sql("SELECT rating FROM ratings WHERE user_id = 1") == [(2,)]
    sql("""DELETE FROM "Orders" WHERE sku = 'refused'""")
    assert rec.sync().problems == []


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


def test_with_no_time_the_later_row_wins_even_past_a_lock(rec, sql, connect, follow):
    sql('ALTER TABLE "Orders" ADD PRIMARY KEY (id)')
    follow(time=None)
    connect().execute(f"BEGIN ISOLATION LEVEL SERIALIZABLE; {order(1, 'a', 1)}; COMMIT")
    sql(order(1, "a", 2) + """; UPDATE "Orders" SET note = 'moved' WHERE stars = 1""")
    rec.sync()
    assert sql("SELECT rating FROM ratings") == [(2,)]


@pytest.mark.parametrize("indexed", [False, True])
def test_writes_to_a_large_table_count_at_commit(rec, sql, follow, in_step, indexed):
    sql("""INSERT INTO "Orders" ("Who", sku, stars) SELECT n % 1000, n, 3 FROM generate_series(1, 20000) n""")
    sql('CREATE INDEX ON "Orders" ("Who")' if indexed else "SELECT")
    assert any("index" in notice for notice in follow().notices) != indexed
    backdated = """INSERT INTO "Orders" ("Who", sku, stars, at) VALUES (1, 'a', 1, '2001-01-01')"""
    for write in (order(1, "a", 2), backdated, """DELETE FROM "Orders" WHERE id = 7"""):
        sql(write)
        assert in_step(), write
    sql("""DELETE FROM "Orders" WHERE stars = 2""")
    assert in_step() == indexed  # only an index finds the row before it in time
    rec.refresh()
    assert in_step()


@pytest.mark.parametrize(
    "write", ["UPDATE \"Orders\" SET note = 'x'", 'DELETE FROM "Orders" WHERE id > 9', 'TRUNCATE "Orders"']
)
def test_a_bulk_change_costs_its_writer_one_row_of_ours(rec, sql, follow, in_step, write):
    sql("""INSERT INTO "Orders" ("Who", sku, stars) SELECT n % 1000, n, 3 FROM generate_series(1, 12000) n""")
    follow()
    written = """SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_xact_user_tables
                 WHERE schemaname = current_schema AND relname <> 'Orders'"""
    sql("BEGIN")
    (before,) = sql(written)[0]
    sql(write)
    assert sql(written) == [(before + 1,)]
    sql("COMMIT")
    with working(rec):
        eventually(in_step)


@pytest.mark.parametrize("table", ["setup", "ratings", "follow_queue", "forgotten"])
def test_a_locked_table_of_ours_fails_no_write(rec, sql, connect, follow, in_step, table):
    follow()
    holder = connect(autocommit=False)
    holder.execute(f"LOCK {table}")
    sql(f"SET statement_timeout = '3s'; {order(1, 'a', 1)}; {order(2, 'a', 1)}")
    holder.commit()
    rec.sync()
    assert in_step() and rec.status().ratings == 2


def test_following_again_takes_no_lock_that_stops_a_reader(rec, sql, connect, follow):
    follow()
    connect(autocommit=False).execute('SELECT FROM "Orders"')
    triggers = """SELECT xmin::text FROM pg_trigger WHERE tgrelid = '"Orders"'::regclass"""
    before = sql(triggers)
    follow(time=None)
    assert sql(triggers) == before and rec.status().problems == []


def test_a_partitioned_table_takes_one_subtransaction_a_statement(sql, follow, in_step):
    sql(f"""DROP TABLE "Orders"; CREATE TABLE "Orders" {TABLE} PARTITION BY LIST (sku);
            CREATE TABLE rest PARTITION OF "Orders" DEFAULT""")
    follow()
    sql("""INSERT INTO rest ("Who", sku, stars) SELECT n, 'a', 3 FROM generate_series(1, 200) n""")
    assert in_step() and sql("SELECT count(DISTINCT xmin::text) FROM ratings") == [(1,)]


def test_the_application_may_alter_and_drop_its_table(rec, sql, follow):
    sql(order(1, "a", 1))
    follow()
    sql('ALTER TABLE "Orders" ALTER "Who" TYPE bigint, DROP stars')
    sql("""INSERT INTO "Orders" ("Who", sku) VALUES (2, 'b'); DROP TABLE "Orders" """)
    assert rec.status().ratings == 1 and rec.unfollow()


def test_a_statement_with_little_time_left_is_left_to_a_comparison(rec, sql, follow, in_step):
    follow()
    sql("SET statement_timeout = '2s'")
    sql("""INSERT INTO "Orders" ("Who", sku, stars) SELECT n, 'a', 3 FROM generate_series(1, 5000) n""")
    assert sql("SELECT wants_all FROM follow_queue") == [(True,)]
    rec.refresh()
    assert in_step()
