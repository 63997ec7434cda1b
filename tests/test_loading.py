"""Frames, tuples and queries in, and files out."""

import math
import threading
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import S, journeys

from itemcf_db import ItemCFError

COLUMNS = {"userId": [17850.0, 2.0], "item": ["10", "20"], "rating": [4.1, 3.0], "other": [[1], None]}
EVERYTHING = "SELECT * FROM ratings ORDER BY 1, 2"


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        dict,
        lambda columns: (pd.DataFrame(columns)[at : at + 1] for at in (0, 1)),
        lambda columns: pd.DataFrame(columns).to_records(),
        lambda columns: pd.DataFrame(columns).set_index(["userId", "item"]).astype({"rating": "float32"}),
        lambda columns: pd.DataFrame(zip(*list(columns.values())[:3], strict=True)),
        lambda columns: zip(*list(columns.values())[:3], strict=True),
        lambda columns: pa.table(columns).to_pylist(),
        lambda columns: pq.write_table(pa.table(columns), "r[1].parquet") or "r[1].parquet",
    ],
)
def test_typed_sources_keep_their_id_types(rec, sql, make):
    rec.load(make(COLUMNS))
    assert sql(EVERYTHING) == [(2, "20", 3, None), (17850, "10", 4.1, None)]


@pytest.mark.parametrize("bad", [math.nan, math.inf, None])
def test_a_rating_that_is_not_finite_is_refused_by_every_way_in(rec, sql, bad):
    rec.load(S)
    for source in (rows := [("u1", "A", 1.0), ("u7", "A", bad)], pd.DataFrame(rows)):
        with pytest.raises(ItemCFError, match="row 2"):
            rec.load(source)
    with pytest.raises(ItemCFError, match="u7"):
        rec.rate("u7", "A", bad)
    with pytest.raises(psycopg.IntegrityError, match="u7"):
        sql("INSERT INTO ratings VALUES ('u7', 'A', %s)", bad)
    assert sql("SELECT count(*), sum(rating) FROM ratings") == [(7, 23)]


@pytest.mark.parametrize("make", [list, pd.DataFrame])
def test_a_float_that_has_lost_digits_is_no_id(rec, make):
    with pytest.raises(ItemCFError, match="drops digits"):
        rec.load(make([(float(2**53 + 1), 1, 5)]))


def test_the_schema_fixes_types_and_scale(rec):
    rec.init(scale=(1, 5))
    with pytest.raises(ItemCFError, match=r"row 1 has a user id that does not fit: '007'.*--user-type text"):
        rec.load([("007", 1, 5)])
    with pytest.raises(ItemCFError, match="declared scale of 1 to 5"):
        rec.load([(1, 1, 6)])
    with pytest.raises(ItemCFError, match="cannot change"):
        rec.init(user_type="text")


def test_items_may_come_first(rec, sql):
    rec.load_items([(7, "Seven")])
    rec.load([("ann", "7", 5), ("ann", "007", 4)])
    assert sql("SELECT user_id, title FROM ratings JOIN items USING (item_id)") == [("ann", "Seven")]


def test_the_latest_time_wins_within_and_between_loads(rec, sql):
    rec.load([(1, 1, 5, 2000), (1, 1, 4, 1000), (2, 1, 1, 1000), (2, 1, 2, 1000)])
    assert rec.load([(1, 1, 3, 1500)]).written == 0
    assert sql("SELECT rating FROM ratings ORDER BY user_id") == [(5,), (2,)]


def test_events_do_not_silently_overwrite_ratings(rec):
    rec.load(S)
    with pytest.raises(ItemCFError, match="--no-rating"):
        rec.load([("u1", "A")])
    assert rec.load([("u1", "A")], rating=False).written == 1


@pytest.mark.parametrize(
    "source",
    [
        {
            "source": pa.table(
                {
                    "user": [n % 7 for n in range(140_000)],
                    "item": [n // 14 for n in range(140_000)],
                    "rating": [1] * 140_000,
                }
            )
        },
        {"query": "SELECT n % 7 AS user_id, n / 14 AS item_id, 1 AS rating FROM generate_series(0, 139999) n"},
    ],
)
@pytest.mark.parametrize(
    "change",
    [
        "SET (fillfactor = 90)",
        "SET (parallel_workers = 3)",
        "REPLICA IDENTITY USING INDEX ratings_pkey",
        "ENABLE ALWAYS TRIGGER log_inserts",
        "ADD FOREIGN KEY (user_id) REFERENCES people DEFERRABLE INITIALLY DEFERRED",
    ],
)
def test_a_large_first_load_leaves_the_table_as_it_found_it(rec, sql, source, change):
    rec.init()
    sql("CREATE TABLE people (id bigint PRIMARY KEY); INSERT INTO people SELECT generate_series(0, 8)")
    sql(f"ALTER TABLE ratings {change}")
    layout = """SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema
                UNION ALL SELECT indisreplident::text FROM pg_index WHERE indrelid = 'ratings'::regclass
                UNION ALL SELECT reloptions::text FROM pg_class WHERE oid = 'ratings'::regclass
                UNION ALL SELECT pg_get_triggerdef(oid) || tgenabled::text
                FROM pg_trigger WHERE tgrelid = 'ratings'::regclass ORDER BY 1"""
    key = "SELECT 'ratings_pkey'::regclass::oid"
    before, old_key = sql(layout), sql(key)
    assert rec.load(**source).written == rec.status().ratings == rec.status().pending_changes == 70_000
    assert sql(layout) == before
    assert (sql(key) != old_key) == change.startswith("SET")  # only those leave the quick way open
    sql("INSERT INTO ratings VALUES (8, 1)")
    assert rec.status().pending_changes == 70_001


def test_a_cursor_is_read_in_its_own_thread(rec):
    threads = set()

    def rows():
        for n in range(300_000):
            threads.add(threading.get_ident())
            yield n, 1, 5

    assert rec.load(rows(), dry_run=True).rows == 300_000
    assert threads == {threading.get_ident()}


@pytest.mark.parametrize("rating_type", ["real", "numeric", "text"])
@pytest.mark.parametrize("user_type", ["bigint", "text"])
def test_a_query_is_judged_alike_whatever_its_types(rec, sql, rating_type, user_type):
    rec.init("bigint", "text", scale=(1, 5))
    rows = "(1, 'a', '3.7'), (NULL, 'a', '3'), (2, '', '3'), (3, 'a', '6'), (4, 'a', 'Infinity'), (5, 'a', NULL)"
    load = rec.load(
        query=f"SELECT u::{user_type} AS user_id, item, r::{rating_type} AS rating FROM (VALUES {rows}) v(u, item, r)",
        skip_bad=True,
    )
    assert (load.skipped, sql(EVERYTHING)) == (5, [(1, "a", 3.7, None)])


def test_a_querys_collation_merges_no_ids(rec, sql):
    rec.init("text", "bigint")
    sql("CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
    query = f"SELECT name COLLATE {rec.schema}.any_case AS user_id, 1 AS item_id FROM unnest(ARRAY['Ann', 'ann']) name"
    assert rec.load(query=query).written == 2


def test_load_query(rec, sql):
    rec.init("text", "bigint")
    sql("""CREATE TABLE "it's %" AS SELECT * FROM (VALUES ('a', 1, 5.0, '2024-02-01'::date), ('a', 1, 1, '2024-01-01'),
           ('b', NULL, 3, NULL), ('b', 2, 'NaN', NULL)) v(customer_id, sku, stars, date)""")
    query = f"""SELECT * FROM {rec.schema}."it's %" -- all of it"""
    with pytest.raises(ItemCFError, match=r"Row 3 .* 2 such rows"):
        rec.load(query=query)
    assert rec.load(query=query, skip_bad=True, dry_run=True).written == rec.status().ratings == 0
    assert rec.load(query=query, skip_bad=True).skipped == 2
    assert sql(EVERYTHING) == [("a", 1, 5, datetime(2024, 2, 1, tzinfo=UTC))]
    rec.drop()
    assert rec.load(query="SELECT gen_random_uuid() AS user_id, 1 AS item_id;").id_types == {
        "user": "uuid",
        "item": "bigint",
    }


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_exports_load_back_equal(rec, sql, name):
    users = ["=1+1", "'=2", "-3", "@x", "'plain", 'a,"b"', "007", "NA", "é", "user_id"]
    rec.load(
        [(user, -1, -0.1 * n, datetime(2024, 1, 1, 0, 0, 0, 123456) if n else None) for n, user in enumerate(users)]
    )
    rec.load_items([{"item_id": -1, "title": "+SUM(A1)\nx", "tags": ["=a", "b"], "available": False}, {"item_id": 2}])
    before = sql(EVERYTHING), sql("SELECT * FROM items ORDER BY 1")
    assert (rec.export("ratings", name), rec.export("items", f"items-{name}")) == (10, 2)
    rec.drop()
    rec.load(name)
    rec.load_items(f"items-{name}")
    assert (sql(EVERYTHING), sql("SELECT * FROM items ORDER BY 1")) == before


def test_exported_text_is_no_formula(rec, tmp_path):
    rec.load([("=cmd()", -1, -2)])
    rec.export("ratings", "out.csv")
    assert (tmp_path / "out.csv").read_text() == "user_id,item_id,rating,rated_at\n'=cmd(),-1,-2,\n"


@pytest.mark.parametrize("what", ["clusters", "similarities", "weights", "successors"])
def test_the_model_exports(rec, sql, what):
    rec.load(journeys(users=60))
    rec.build()
    rec.export(what, "out.parquet")
    exported = sorted(tuple(row.values()) for row in pq.read_table("out.parquet").to_pylist())
    assert exported == [pytest.approx(row) for row in sorted(sql(f"SELECT * FROM item_{what}"))]
