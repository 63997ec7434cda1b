"""Logs of events, through every route."""

import pandas as pd
import pytest
from support import ids, orders, taste_ratings

from itemcf_db import ItemCFError, Recommender
from itemcf_db.inputs.check import sorting

LINES = """InvoiceNo,StockCode,Quantity,InvoiceDate,UnitPrice,CustomerID
1001,A,6,2024-01-01 08:00:00,2.5,17.0
1001,B,1,2024-01-01 08:00:00,3.5,17.0
1001,B,1,2024-01-01 08:00:00,3.5,17.0
C1002,A,-6,2024-01-02 08:00:00,2.5,17.0
1003,A,2,2024-01-03 08:00:00,2.5,
1003,C,0,2024-01-03 08:00:00,0,NULL
"""
EVENTS = "SELECT user_id, item_id, kind, amount, basket_id FROM events ORDER BY basket_id, item_id"
STORED = [
    (17, "A", "purchase", 6, "1001"),
    (17, "B", "purchase", 1, "1001"),
    (17, "B", "purchase", 1, "1001"),
    (None, "A", "purchase", 2, "1003"),
    (None, "C", "purchase", 0, "1003"),
    (17, "A", "purchase", -6, "C1002"),
]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "log.csv").write_text(text)
        return tmp_path / "log.csv"

    return save


@pytest.mark.parametrize("route", ["file", "frame", "query"])
def test_order_lines_load_with_no_flags_and_only_once(rec, sql, saved, route):
    source = {"source": saved(LINES) if route == "file" else pd.read_csv(saved(LINES))}
    if route == "query":
        rows = ", ".join(
            f"({user or 'NULL'}, '{item}', {amount}, '{basket}')" for user, item, _, amount, basket in STORED
        )
        source = {"query": f"SELECT * FROM (VALUES {rows}) lines(customer_id, sku, qty, order_id)"}
    first = rec.load(**source)
    assert (first.table, first.rows, first.written, sql(EVENTS)) == ("events", 6, 6, STORED)
    assert sql("SELECT item_id, rating FROM ratings ORDER BY 1") == [("A", -6), ("B", 2)]
    for words in ("no user: 2", "below 0: 1", "amount of 0"):
        assert words in " ".join(first.notices)
    rec.build()
    assert (rec.load(**source).written, sql(EVENTS), rec.status().pending_changes) == (0, STORED, 0)


def test_a_repeated_pair_counts_each_time(rec, sql, saved):
    rec.load(saved("a,x\na,x\nb,y\n"))
    assert sql("SELECT user_id, item_id, rating FROM ratings ORDER BY 1") == [("a", "x", 2), ("b", "y", 1)]


def test_an_overlapping_file_adds_only_what_is_new(rec, sql, saved):
    rec.load(saved(LINES))
    header, *lines = LINES.splitlines()
    assert rec.load(saved("\n".join([header, *[lines[1]] * 3]))).written == 1
    assert sql("SELECT count(*) FROM events") == [(7,)]


def test_play_counts_are_totals_and_quantities_are_not(rec, sql, saved):
    for name, user, expected in (("plays", 1, 35), ("quantity", 2, 66)):
        for count in (31, 35):
            rec.load(saved(f"user,item,{name}\n{user},1,{count}\n"))
        assert sql("SELECT rating FROM ratings WHERE user_id = %s", user) == [(expected,)]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("time,visitorid,event,itemid\n1700000000,1,Add to cart,2\n", {"kind": "event", "time": "time"}),
        ("user,item,what\n1,2,view\n1,3,buy\n", {"kind": "what"}),
        ("user,item,event_type,weight\n1,2,view,1\n", {"kind": "event_type", "amount": "weight"}),
        ("user,item,event,value\n1,2,view,499\n", {"kind": "event"}),
        ("user,item,amount\n1,2,499.99\n", {}),
        ("user,item,amount\n1,2,3\n", {"amount": "amount"}),
        ("user,item,weight\n1,2,13883\n", {"amount": "weight"}),
        ("user,item,weight\n1,2,4.5\n", {"rating": "weight"}),
        ("user,item,type\n1,2,Movie\n", {}),
        ("user,item,status\n1,2,returned\n", {}),
        ("order_id,user,item,stars,quantity\n9,1,2,4,1\n", {"rating": "stars"}),
        ("order_id,user,item,review_rating\n9,1,2,4\n", {"rating": "review_rating"}),
        ("1,2,view\n1,3,purchase\n", {"kind": "column 3"}),
        ("c1,purchase,lamp\nc1,view,desk\n", {"kind": "column 2"}),
        ("1,2,like\n1,3,dislike\n", {"rating": "column 3"}),
    ],
)
def test_which_columns_are_taken(rec, saved, text, columns):
    taken = rec.load(saved(text), dry_run=True).columns
    assert {role: name for role, name in taken.items() if role not in ("user", "item")} == columns


def test_each_kind_is_named_with_what_it_was_taken_for(rec, saved):
    loaded = rec.load(saved("user,item,event\n1,2,VIEW\n1,3,VIEW\n1,2,refund\n1,4,sniff\n"))
    assert [(kind.name, kind.events, kind.weight) for kind in loaded.kinds] == [
        ("VIEW", 2, 0.1),
        ("refund", 1, -1),
        ("sniff", 1, None),
    ]
    assert "'sniff' (rows: 1) is unknown" in loaded.notices[-1]


def test_baskets_with_no_users_at_all(rec, saved):
    rec.load(saved("order_id,product_id,position\n4,5,1\n4,6,2\n9,7,1\n"))
    assert rec.build().items == 3 and ids(rec.bought_together([5], fill=False)) == [6]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("order_id,holder_key,product_id\n4,1,5\n", {}, "--user.*--no-user"),
        ("order_id,user,item\n4,1,5\n,,6\n", {}, "line 3 has no user id"),
        ("user,item,event\n1,5,view\n1,6,\n", {}, "line 3 has no kind"),
        ("user,item,quantity\n1,5,many\n", {}, "line 2 has an amount that is not a finite number"),
        ("user,item,event\n" + "".join(f"1,5,e{n}\n" for n in range(300)), {}, "over 200 different.*--no-kind"),
        ("user,item,stars,event\n1,5,4,view\n", {"rating": "stars", "kind": "event"}, "a rating or an event"),
    ],
)
def test_what_is_refused(rec, saved, text, options, message):
    with pytest.raises(ItemCFError, match=message):
        rec.load(saved(text), **options)
    assert rec.status().user_type is None


def test_quantities_do_not_overwrite_stars(rec, sql, saved):
    rec.load(taste_ratings())
    stars, log = sql("TABLE ratings"), saved("user,item,quantity\n1,1,40\n")
    with pytest.raises(ItemCFError, match=r"holds ratings.*--no-rating"):
        rec.load(log)
    assert "holds ratings" in rec.load(log, rating=False).notices[-1] and sql("TABLE ratings") == stars


@pytest.mark.parametrize("name", ["events.csv", "events.parquet"])
def test_exported_events_load_back_equal(rec, url, sql, saved, name):
    rec.load(saved(LINES))
    rec.record(5, "=A1", "view")
    assert rec.export("events", name) == 7
    with Recommender(url, f"{rec.schema}_copy") as copy:
        copy.load(name)
        for table in ("events", "ratings"):
            assert sql(f"TABLE {copy.schema}.{table} ORDER BY 1, 2, 3, 4") == sql(f"TABLE {table} ORDER BY 1, 2, 3, 4")


@pytest.mark.parametrize("route", ["frame", "query"])
def test_a_large_first_load_leaves_the_tables_as_any_other(rec, url, sql, monkeypatch, route):
    monkeypatch.setattr(sorting, "BATCH_ROWS", 5000)
    layout = """SELECT tgname::text FROM pg_trigger WHERE tgrelid IN ('ratings'::regclass, 'events'::regclass)
                UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema ORDER BY 1"""
    rec.init()
    before, frame = sql(layout), pd.DataFrame(orders(users=3000))
    frame = frame.assign(kind=["View", "purchase", "return", "sniff", "like"] * (len(frame) // 5))
    frame = frame.assign(time=frame.time.where(frame.index % 7 > 0), user_id=frame.user_id.where(frame.index % 99 > 0))
    with Recommender(url, f"{rec.schema}_slow") as slow:
        slow.load(frame[:10])
        slow.load(frame)
        rec.load(frame) if route == "frame" else rec.load(query=f"TABLE {slow.schema}.events")
        counted = "SELECT user_id, item_id, round(rating::numeric, 9), rated_at FROM {}.ratings ORDER BY 1, 2"
        assert sql(counted.format(rec.schema)) == sql(counted.format(slow.schema))
    assert sql(layout) == before and "'sniff'" in rec.status().problems[0]
