"""One table of cases, through every way in. Files are read by DuckDB and queries by PostgreSQL, and they must agree."""

import csv
import json
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest

from itemcf_db import ItemCFError
from itemcf_db.inputs.check.times import ZONES

NOON = datetime(2024, 1, 31, 12, 30, tzinfo=UTC)
DAY = NOON.replace(hour=0, minute=0)
UUID = "123e4567-e89b-12d3-a456-426614174000"
SQL_TYPES = {int: "bigint", float: "float8", str: "text", bool: "boolean", date: "date", datetime: "timestamptz"}
BAD = "a bad row"

# A column's values, options, and what is stored of each. The other columns are plain.
CASES = {
    "epoch": ("time", [1706704200, 1706704200_000, 1706704200_000_000, 1706704200_000_000_000], {}, [NOON] * 4),
    "epoch as text": ("time", ["1706704200", "1706704200000", None], {}, [NOON, NOON, None]),
    "compact date": ("time", [20240131, 20240231], {}, [DAY, BAD]),
    "compact hours": (
        "time",
        [2024013100, None, 2024023112, 2024013125, 2024013100, 1706704200],
        {},
        [DAY, None, BAD, BAD, DAY, NOON],
    ),
    "hours beside dates": ("time", ["2024013100", "2024-01-31"], {}, [DAY, DAY]),
    "epoch like hours": (
        "time",
        [2024013112, 2024013199],
        {},
        [datetime.fromtimestamp(n, UTC) for n in (2024013112, 2024013199)],
    ),
    "compact minutes": ("time", [202401311230], {}, [NOON]),
    "compact seconds": ("time", ["20240131123000"], {}, [NOON]),
    "years": ("time", [2019, 2024], {}, [datetime(2019, 1, 1, tzinfo=UTC), DAY.replace(day=1)]),
    "months": ("time", [202401, 202413], {}, [DAY.replace(day=1), BAD]),
    "a named month and a short year": ("time", ["Jan-31-24", "Jan-31-24 12:30:00", "Jan 31, 24"], {}, [DAY, NOON, DAY]),
    "an offset and a name": (
        "time",
        ["2024-01-31 12:30:00 +0000 UTC", "2024-01-31 14:30:00 +0200 SAST"],
        {},
        [NOON] * 2,
    ),
    "spreadsheet days": ("time", [45322.520833333, 45322.0], {}, [NOON, DAY]),
    "small numbers": ("time", [7, 45322], {}, [datetime.fromtimestamp(n, UTC) for n in (7, 45322)]),
    "typed times": ("time", [NOON, None], {}, [NOON, None]),
    "typed dates": ("time", [DAY.date()], {}, [DAY]),
    "offsets": (
        "time",
        ["2024-01-31T12:30:00Z", "2024-01-31 14:30+02:00", "2024-01-31 08:30:00 -0400", "2024/01/31 12:30", "soon"],
        {},
        [NOON, NOON, NOON, NOON, BAD],
    ),
    "every named zone": (
        "time",
        [f"{NOON + timedelta(hours=hours):%Y-%m-%d %H:%M} {zone}" for zone, hours in ZONES.items()],
        {},
        [NOON] * len(ZONES),
    ),
    "an unknown zone": ("time", ["2024-01-31 12:30 UTC", "2024-01-31 12:30 NET"], {}, [NOON, BAD]),
    "named zones": (
        "time",
        ["2024-01-31 14:30:00 CEST", "2024-01-31 04:30 PST", "2024-01-31 12:30 UTC", "2024-01-31 18:00 IST"],
        {},
        [NOON] * 4,
    ),
    "times from the web": (
        "time",
        [
            "Wed, 31 Jan 2024 12:30:00 GMT",
            "Wed Jan 31 08:30:00 -0400 2024",
            "Wed Jan 31 2024 13:30:00 GMT+0100 (Central European Standard Time)",
        ],
        {},
        [NOON] * 3,
    ),
    "named months": ("time", ["31 Jan 2024 12:30", "January 31, 2024 12:30"], {}, [NOON, NOON]),
    "day shown first": ("time", ["02/01/2024", "31.01.2024 12:30"], {}, [DAY.replace(day=2), NOON]),
    "month shown first": ("time", ["01/02/2024", "1/31/2024 12:30 PM"], {}, [DAY.replace(day=2), NOON]),
    "day said first": ("time", ["02/01/2024"], {"dates": "day-first"}, [DAY.replace(day=2)]),
    "year said first": ("time", ["24/01/31 12:30"], {"dates": "year-first"}, [NOON]),
    "ratings as text": (
        "rating",
        ["4,5", "+3", ".5", "1E1", "1,234", "inf", None],
        {},
        [4.5, 3, 0.5, 10, BAD, BAD, BAD],
    ),
    "ratings as flags": ("rating", [True, False], {}, [1, 0]),
    "large ratings": ("rating", [3.7, 1e16], {}, [3.7, BAD]),
    "text ids": ("item", ["007", "7", "NA", "é", UUID, "x" * 1001, None], {}, ["007", "7", "NA", "é", UUID, BAD, BAD]),
    "whole ids": ("item", [2**63 - 1, -5], {}, [2**63 - 1, -5]),
}


def as_csv(rec, sql, rows, options):
    with Path("rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return rec.load("rows.csv", skip_bad=True, **options)


def as_json_lines(rec, sql, rows, options):
    with Path("rows.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, default=str) + "\n" for row in rows)
    return rec.load("rows.jsonl", skip_bad=True, **options)


def as_dicts(rec, sql, rows, options):
    return rec.load(rows, skip_bad=True, **options)


def as_frame(rec, sql, rows, options):
    return rec.load(pd.DataFrame(rows), skip_bad=True, **options)


def as_query(rec, sql, rows, options):
    return rec.load(query=f"TABLE {in_a_table(rec, sql, rows)}", skip_bad=True, **options)


def as_followed(rec, sql, rows, options):
    return rec.follow(in_a_table(rec, sql, rows), **options)


def in_a_table(rec, sql, rows):
    columns = ", ".join(f'"{name}" {SQL_TYPES[type(value)]}' for name, value in rows[0].items())
    sql(f"CREATE SCHEMA IF NOT EXISTS {rec.schema}; CREATE TABLE theirs ({columns})")
    for row in rows:
        sql(f"INSERT INTO theirs VALUES ({', '.join(['%s'] * len(row))})", *row.values())
    return f"{rec.schema}.theirs"


@pytest.fixture(params=[as_csv, as_json_lines, as_dicts, as_frame, as_query, as_followed])
def route(request, rec, sql):
    return lambda rows, **options: request.param(rec, sql, rows, options)


@pytest.mark.parametrize("case", CASES)
def test_values(route, sql, case):
    role, values, options, expected = CASES[case]
    plain = {"item": 1, "rating": 5, "time": 1706704200}
    loaded = route([{"user": user, **plain, role: value} for user, value in enumerate(values, 1)], **options)
    column = {"item": "item_id", "rating": "rating", "time": "rated_at"}[role]
    stored = dict(sql(f"SELECT user_id, {column} FROM ratings"))
    assert [stored.get(user, BAD) for user in range(1, len(values) + 1)] == expected
    assert loaded.skipped == expected.count(BAD)


def test_the_latest_row_wins(route, sql):
    rows = [(1, 5, 3e9), (1, 4, 2e9), (2, 1, 2e9), (2, 2, 2e9), (3, 3, 2e9), (3, 4, None), (4, 1, None), (4, 2, None)]
    route([{"user": user, "item": 1, "rating": rating, "time": time} for user, rating, time in rows])
    assert sql("SELECT rating FROM ratings ORDER BY user_id") == [(5,), (2,), (3,), (2,)]


def test_a_placeholder_beside_a_basket_is_a_guest(route, sql):
    route(
        [
            {"user": user, "item": 1, "order_id": order}
            for order, user in enumerate(["ann", "NA", "(not set)", "guest", None])
        ]
    )
    assert sql("SELECT user_id FROM events ORDER BY basket_id") == [("ann",), *[(None,)] * 4]


@pytest.mark.parametrize(("guest", "guests"), [(0, 30), ("none", 0)])
def test_a_customer_0_who_stands_out_is_asked_about(route, sql, guest, guests):
    rows = [{"order_id": order, "customer_id": max(order - 29, 0), "sku": "a"} for order in range(50)]
    with pytest.raises(ItemCFError, match=r"--guest 0\..*--guest none"):
        route(rows)
    sql("DROP TABLE IF EXISTS theirs")
    route(rows, guest=guest)
    assert sql("SELECT count(*), count(user_id) FROM events") == [(50, 50 - guests)]


def test_a_followed_guest_stays_a_guest(rec, sql):
    rec.follow(in_a_table(rec, sql, [{"order_id": 1, "customer_id": 7, "sku": "a"}]), guest=0)
    sql("INSERT INTO theirs VALUES (2, 0, 'b'), (3, 0, 'c'); DELETE FROM theirs WHERE order_id = 3")
    for _ in range(2):
        assert sql("SELECT user_id, basket_id FROM events ORDER BY 2") == [(7, "1"), (None, "2")]
        rec.sync()


def test_an_amount_that_is_money_is_mentioned(route, sql):
    loaded = route([{"user": 1, "item": 1, "amount": 19.99, "happened_at": NOON}])
    assert "'amount' is not used" in " ".join(loaded.notices)
    assert sql("SELECT amount FROM events") == [(1,)]


def test_a_date_that_could_be_either_is_not_guessed_at(route, rec):
    with pytest.raises(ItemCFError, match="--dates"):
        route([{"user": 1, "item": 1, "rating": 5, "time": "01/02/2024"}])
    assert rec.status().ratings == 0


def test_an_item_id_that_may_number_the_lines_is_asked_about(route):
    with pytest.raises(ItemCFError, match="--item 'sku'"):
        route([{"item_id": n, "order_id": n // 2, "customer_id": n % 3, "sku": n % 4} for n in range(12)])


def test_the_weight_of_goods_is_no_rating(route, sql):
    lines = [{"order_id": n // 2, "customer_id": n % 3, "product_id": 50 + n % 4} for n in range(12)]
    route([line | {"weight": 0.25, "qty_ordered": 2} for line in lines])
    assert sql("SELECT DISTINCT item_id, amount FROM events ORDER BY 1") == [(50, 2), (51, 2), (52, 2), (53, 2)]


def test_times_and_kinds_under_other_names(route, sql):
    kinds = ["star", "like", "dislike", "star"]
    route(
        [
            {"user": 1, "item": n, "feedback_type": kind, "value": 0, "event_timestamp": 1706704200}
            for n, kind in enumerate(kinds)
        ]
    )
    assert sql("SELECT kind, happened_at FROM events ORDER BY item_id") == [(kind, NOON) for kind in kinds]


def test_columns_that_could_each_be_the_time_are_mentioned(route):
    loaded = route([{"user": 1, "item": 1, "rating": 5, "date_added": "2024-01-31", "date_read": "2024-02-01"}])
    assert sum("--time" in notice for notice in loaded.notices) == 2


def test_an_unused_status_is_mentioned(route):
    assert "'Status' is not used" in " ".join(route([{"user": 1, "item": 1, "Status": "cancelled"}]).notices)


@pytest.mark.parametrize("way", ["rows", "query", "follow"])
def test_a_repeated_item_keeps_its_last_row_but_its_commonest_title(rec, sql, way):
    lines = [(1, "Jar", 5), (1, "Jar", 5), (1, "smashed", 5), (1, None, 0), (2, "Old", 1), (2, "New", 1), (3, None, 1)]
    rows = [dict(zip(("sku", "description", "stock"), line, strict=True)) for line in lines]
    table = in_a_table(rec, sql, rows)
    method = rec.follow_items if way == "follow" else rec.load_items
    method(**({"source": rows} if way == "rows" else {"query": f"TABLE {table}"}))
    assert sql("SELECT title, available FROM items ORDER BY item_id") == [("Jar", False), ("New", True), (None, True)]


@pytest.mark.parametrize("way", ["rows", "query", "follow"])
def test_stock_in_words_and_variants_with_no_tags(rec, sql, way):
    lines = [(1, "oak", "out of stock"), (1, None, "In stock"), (2, "elm", "outofstock")]
    rows = [dict(zip(("sku", "tags", "availability"), line, strict=True)) for line in lines]
    table = in_a_table(rec, sql, rows)
    method = rec.follow_items if way == "follow" else rec.load_items
    method(**({"source": rows} if way == "rows" else {"query": f"TABLE {table}"}))
    assert sql("SELECT tags, available FROM items ORDER BY item_id") == [(["oak"], True), (["elm"], False)]


@pytest.mark.parametrize("way", ["rows", "query", "follow"])
def test_tags_as_programs_print_them_and_a_status_that_hides_nothing(rec, sql, way):
    printed = {
        """['Sci Fi', "Children's"]""": ["Sci Fi", "Children's"],
        "['red' 'dark blue']": ["red", "dark blue"],
        '{oak,"red elm"}': ["oak", "red elm"],
        "{'80s,'90s}": ["'80s", "'90s"],
        "{'oak', 'red elm'}": ["oak", "red elm"],
        "[oak, red elm]": ["oak", "red elm"],
        "[{'id': 16, 'name': 'Film Noir'}, {'id': 35, 'name': 'War'}]": ["Film Noir", "War"],
        '[{"id":1,"name":"Food, Drink"},{"id":2,"name":"Caf\\u00e9"}]': ["Food, Drink", "Café"],
        "['Film Noir' 'War'\n 'Western']": ["Film Noir", "War", "Western"],
        '[\n "12\\" vinyl",\n null, "Food, Drink", "a\\q"\n]': ['12" vinyl', "Food, Drink", "a\\q"],
        "Food, Drink | Gifts": ["Food, Drink", "Gifts"],
        "(no genres listed)": [],
        "[]": [],
    }
    rows = [{"sku": item, "tags": text, "discontinued": "no"} for item, text in enumerate(printed)]
    table = in_a_table(rec, sql, rows)
    method = rec.follow_items if way == "follow" else rec.load_items
    loaded = method(**({"source": rows} if way == "rows" else {"query": f"TABLE {table}"}))
    assert [tags for (tags,) in sql("SELECT tags FROM items ORDER BY item_id")] == list(printed.values())
    assert "'discontinued' is not used" in loaded.notices[0]
