"""Files that could be misread load rightly, or stop with advice that leads to the right load."""

import json
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from io import StringIO

import pandas as pd
import polars as pl
import pytest
from support import ids, taste_ratings

from itemcf_db import ItemCFError, Recommender

SIX = "".join(f"{n % 7},{n % 5},{8 + n % 3},{n + 1},{1 + n % 5},2021-03-{n + 1:02}\n" for n in range(25))
FOUR = "".join(f"{n % 7},{n},{8 + n % 3},{1 + n % 5}\n" for n in range(25))
LISTENS = "".join(f"{n % 7},{n % 5},{3000 + 7 * n},{900 + 3 * n},{1417117392 + n}\n" for n in range(25))
RATED = pd.DataFrame({"user": [1, 2], "item": ["oak", "elm"], "rating": [4, 2.5]})


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "data"

    return save


@pytest.fixture
def stored(sql):
    return lambda: sql("SELECT user_id, item_id, rating FROM ratings ORDER BY 1, 2")


@pytest.mark.parametrize(
    ("content", "message", "advised", "columns", "rows"),
    [
        (SIX, r"column 3 or column 5 .*--rating.*\n  0, 0, 8, 1, 1", {"rating": 5}, {"time": "column 6"}, 25),
        (LISTENS, "column 3 has too many values", {"item": 4, "rating": False}, {"time": "column 5"}, 25),
        ("1\t\t97\t\t3.5\n2\t\t97\t\t-2\n", "may not hold the items", {"item": 3, "rating": 5}, {}, 2),
        ("visit_id,user,item\n7,,1\n8,5,1\n", "name it with --user", {"user": "visit_id"}, {}, 2),
        ("user,item,episodes,mark\n1,2,12,7\n", "'episodes' or 'mark'", {"rating": "mark"}, {}, 1),
        (FOUR, "column 3 or column 4", {"rating": 4}, {"rating": "column 4"}, 25),
        (
            "1,2014-06-12T16:38:19Z,214500705\n2,2014-06-12T16:39:00Z,214500705\n",
            "column 2 of its 3 may not hold the items.*--item",
            {"item": 3, "rating": False},
            {"time": "column 2"},
            2,
        ),
        ("user,item\n1,10\n2,10\nNA,10\nguest,11\n", "stands for no user.*--skip-bad", {"skip_bad": True}, {}, 2),
        ("user,oak,elm,ash\n1,1,0,1\n2,0,1,1\n", "--wide", {"wide": True}, {}, 4),
        ("user_id,10,20,30\n1,5,,3\n2,,4,\n", "--wide", {"wide": True}, {"rating": "rating"}, 3),
        ("user,oak,elm\n1,4.00,0.00\n", "--wide", {"wide": True}, {"rating": "rating"}, 1),
        ("user,oak,elm,ash\n1,5,NA,0\n2,,3,\n", "--wide", {"wide": True}, {"rating": "rating"}, 3),
        (
            "user,item\n1,café\n2,café\n3,café\n".encode() + b"4,caf\xe9\n",
            "line 5 has a byte that is not in the encoding",
            {"skip_bad": True},
            {},
            3,
        ),
    ],
)
def test_following_the_advice_gives_the_right_load(rec, saved, content, message, advised, columns, rows):
    with pytest.raises(ItemCFError, match=message):
        rec.load(saved(content))
    loaded = rec.load(saved(content), **advised)
    assert (loaded.rows, loaded.id_types["user"]) == (rows, "bigint") and columns.items() <= loaded.columns.items()


@pytest.mark.parametrize(
    ("content", "columns", "notices"),
    [
        ("user,item,qty,updated_at,created_at\n1,2,1,2024-02-01,2024-01-01\n", {"time": "created_at"}, []),
        ("user,item,qty,updated_at\n1,2,1,2024-02-01\n", {"time": "updated_at"}, []),
        ("user,item,stars,updated_at,created_at\n1,2,1,2024-02-01,2024-01-01\n", {"time": "updated_at"}, []),
        ("order_id,customer_id,customer_unique_id,sku\n1,2,3,4\n", {"user": "customer_unique_id"}, []),
        (
            "user_id,item_id,rating,customer_unique_id,product_unique_id\n1,2,3,4,5\n",
            {"user": "user_id", "item": "item_id"},
            [],
        ),
        ("user,item,rating,date_day,trans_time\n1,2,5,29,0033\n", {}, []),
        ("user,item,rating,start_date,last_updated\n1,2,5,0000-00-00,1417117392\n", {}, ["'last_updated'"]),
        ("7,Doom,play,65.8,0\n8,Doom,purchase,1,0\n", {"kind": "column 3"}, ["4"]),
    ],
)
def test_the_likelier_column_is_taken_and_only_a_likely_one_is_pointed_out(rec, saved, content, columns, notices):
    loaded = rec.load(saved(content))
    assert columns.items() <= loaded.columns.items()
    assert [notice.split()[1] for notice in loaded.notices if "is not used" in notice] == notices


def test_blocks_under_headings_are_refused_with_no_advice_to_skip_them(rec, saved):
    for options in ({}, {"skip_bad": True}):
        with pytest.raises(ItemCFError, match="blocks") as refusal:
            rec.load(saved("7:\n51,4,2019-02-01\n52,2,2019-02-03\n8:\n51,5,2019-03-01\n"), **options)
        assert "--skip-bad" not in str(refusal.value)


@pytest.mark.parametrize(
    "content",
    [
        "4.000000000000000000e+00 1.000000000000000000e+01 5.000000000000000000e+00\n"
        "2.000000000000000000e+00 1.100000000000000000e+01 3.500000000000000000e+00\n",
        "%%MatrixMarket matrix coordinate real general\n% made by hand\n30 40 2\n4 10 5\n2 11 3.5\n",
        json.dumps([{"user": 4, "item": 10, "stars": 5}, {"user": 2, "item": 11, "stars": 3.5}], indent=1),
        "household_id;item;rating\n4,0;10;5\n2,0;11;3,5\n",
        "user_id:token\titem_id:token\trating:float\n4\t10\t5\n2\t11\t3.5\n",
    ],
)
def test_other_forms(rec, saved, stored, content):
    rec.load(saved(content))
    assert stored() == [(2, 11, 3.5), (4, 10, 5)]


@pytest.mark.parametrize(
    "frame",
    [pd.DataFrame({"user": [1, 2], "oak": [4, None], "elm": [None, 2.5]}), RATED.pivot(index="user", columns="item")],
)
def test_a_frame_with_a_column_for_each_item(rec, stored, frame):
    rec.load(frame, wide=True)
    assert stored() == [(1, "oak", 4), (2, "elm", 2.5)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_long_json_array_on_one_line(rec, saved, encoding):
    rows = [{"user": user, "item": "é", "rating": 5, "review": "x" * 1000} for user in range(1100)]
    assert rec.load(saved(json.dumps(rows, ensure_ascii=False).encode(encoding))).written == 1100


@pytest.mark.parametrize(
    "save", [pd.DataFrame.to_csv, pd.DataFrame.to_parquet, lambda frame, path: frame.reset_index().to_csv(path)]
)
def test_a_saved_pivot_table(rec, stored, tmp_path, save):
    save(RATED.assign(user=[7, 3]).pivot_table(index="user", columns="item", values="rating"), tmp_path / "wide")
    rec.load(tmp_path / "wide", wide=True)
    assert stored() == [(3, "elm", 2.5), (7, "oak", 4)]


def test_an_item_that_is_named_like_a_user_stays_an_item(rec, stored):
    rec.load(pd.DataFrame({"id": [7], "chat": [2], "email": [4]}), wide=True)
    assert stored() == [(7, "chat", 2), (7, "email", 4)]


def test_an_index_that_parquet_holds_only_as_a_note(rec, sql, tmp_path):
    films = pd.DataFrame({"id": [862, 8844], "title": ["A", "B"]}, index=pd.RangeIndex(1, 3, name="movieId"))
    films.to_parquet(tmp_path / "films")
    rec.load_items(tmp_path / "films")
    assert sql("SELECT item_id, title FROM items ORDER BY 1") == [(1, "A"), (2, "B")]


def test_the_guests_id_among_floats_and_text(rec, sql, saved):
    rec.load(saved("order_id,customer_id,sku\n1,0.0,a\n2,0.00,b\n3,NULL,a\n4,7.0,a\n"), guest=0)
    assert sql("SELECT user_id FROM events ORDER BY basket_id") == [(None,), (None,), (None,), (7,)]


@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_a_byte_outside_the_encoding_is_found_by_line(rec, saved, encoding):
    with pytest.raises(ItemCFError, match=r"line 3 has a byte that is not in the encoding"):
        rec.load(saved(b"user,item\n1,a\n2,caf\x81\n"), encoding=encoding)


def test_a_title_that_was_damaged_long_ago_loads_as_it_is(rec, sql, saved):
    rec.load_items(saved("item,title\n1,Caf\ufffd\n"))
    assert sql("SELECT title FROM items") == [("Caf\ufffd",)]


def test_a_customer_0_who_does_not_stand_out_is_a_customer(rec):
    rows = [{"order_id": order, "customer_id": max(order - 29, 0), "sku": "a"} for order in range(50)]
    assert rec.load(rows[28:], dry_run=True).rows == 22


@pytest.mark.parametrize(
    ("content", "item"),
    [
        ("Name,Tags,Lineitem name,Lineitem sku\n#1001,vip,Mug,M1\n", ("M1", "Mug", [])),
        (
            """isbn,title,genres\n"=""0106\""",Emma,['Satire' 'Social novel']\n""",
            ("0106", "Emma", ["Satire", "Social novel"]),
        ),
    ],
)
def test_catalogues_as_tools_save_them(rec, sql, saved, content, item):
    rec.load_items(saved(content))
    assert sql("SELECT item_id, title, tags FROM items") == [item]


def test_an_amount_that_could_be_cents_is_asked_about(rec):
    rows = [{"user": n, "item": 1, "amount": 1999 + n} for n in range(5)]
    with pytest.raises(ItemCFError, match=r"money in cents.*--no-amount.*--amount 'amount'"):
        rec.load(rows)
    assert "amount" not in rec.load(rows, amount=False, dry_run=True).columns
    assert rec.load(rows, amount="amount").columns["amount"] == "amount"


def test_a_series_with_the_ids_in_its_index(rec, stored):
    rec.load(RATED.groupby(["user", "item"]).rating.mean())
    assert stored() == [(1, "oak", 4), (2, "elm", 2.5)]


def test_a_shops_export(rec, sql, saved):
    lines = [f"#10{n // 2},c{n // 2}@example.com,paid,2024-05-01 10:00:00 -0400,1,Thing,SKU-{n},\n" for n in range(4)]
    header = "Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem sku,Receipt Number\n"
    rec.load(saved("".join([header, *lines])))
    first = ("c0@example.com", "SKU-0", "purchase", 1, datetime(2024, 5, 1, 14, tzinfo=UTC), "#100")
    assert (sql("TABLE events ORDER BY 2")[0], rec.status().users) == (first, 2)


@pytest.mark.parametrize(
    ("content", "row"),
    [
        (
            "item_id:token\tmovie_title:token_seq\tclass:token_seq\n1\tBlue Harbour\tDrama Comedy\n",
            ("Blue Harbour", ["Drama", "Comedy"]),
        ),
        ("product_id,product_category\n1,garden\n", (None, ["garden"])),
    ],
)
def test_items(rec, sql, saved, content, row):
    rec.load_items(saved(content))
    assert sql("SELECT title, tags FROM items") == [row]


def test_a_guessed_encoding_is_named(rec, saved):
    assert "cp1252" in rec.load(saved("user,item,rating\n1,café,4\n".encode("cp1252"))).notices[0]


def test_a_query_honours_dates_and_refuses_what_is_for_files(rec, sql):
    query = (
        "SELECT 1 AS user_id, n AS item_id, 4 AS rating, t AS time FROM (VALUES (1, '01/02/2024'), (2, 'soon')) v(n, t)"
    )
    with pytest.raises(ItemCFError, match=r"--dates.*There are 2 such rows"):
        rec.load(query=query)
    assert rec.load(query=query, dates="day-first", skip_bad=True).skipped == 1
    assert sql("SELECT rated_at FROM ratings") == [(datetime(2024, 2, 1, tzinfo=UTC),)]
    with pytest.raises(ItemCFError, match="--decimal is for files"):
        rec.load(query=query, decimal="comma")


def test_csv_gives_back_what_was_exported_or_says_to_use_parquet(rec, url, sql):
    odd = {997: ["[a]"], 998: ["[b]", "{c}"], 999: ["Food, Drink"]}
    rec.load_items([{"item_id": str(n), "tags": odd.get(n, ["Toys"])} for n in range(1000)])
    rec.export("items", "items.csv")
    with Recommender(url, f"{rec.schema}_copy") as copy:
        copy.load_items("items.csv")
        assert copy.tags() == {"Toys": 997, "Food, Drink": 1, "[a]": 1, "[b]": 1, "{c}": 1}
    for row in ("('a ', 'A', '{}')", "('b', 'B', '{a|b}')"):
        sql(f"TRUNCATE items; INSERT INTO items VALUES {row}")
        with pytest.raises(ItemCFError, match="parquet"):
            rec.export("items", "items.csv")


@pytest.mark.parametrize(("mark", "share"), [(-1, 5), (0, 2)])
def test_a_value_that_means_seen_is_no_rating(rec, url, sql, mark, share):
    rated = [(user, item, stars + 5) for user, item, stars in taste_ratings()]
    rows = [(user, item, stars if number % share else mark) for number, (user, item, stars) in enumerate(rated)]
    rec.load(rows)
    assert rec.build(shrinkage=0, min_support=1).settings["unrated"] == mark
    assert (rec.status().scale, rec.status().problems) == ((6, 10), [])
    with Recommender(url, f"{rec.schema}_rated") as only_rated:
        only_rated.load([row for row in rows if row[2] != mark])
        only_rated.build(shrinkage=0, min_support=1)
        for recommender in (rec, only_rated):
            recommender.rate(1, 1, 7)
        pairs = [(user, item) for user in (1, 2, 3) for item in range(1, 41)]
        assert [p.rating for p in rec.predict_many(pairs)] == pytest.approx(
            [p.rating for p in only_rated.predict_many(pairs)]
        )
    rec.rate(900, 3, mark)
    assert 3 not in ids(rec.recommend(900, 100)) and rec.recommend(900, fill=False)
    assert rec.refresh(auto_build=False).kind == "refresh" and rec.evaluate().rmse < 2
    assert rec.build(unrated=None).settings["unrated"] is None and rec.status().scale == (mark, 10)


@pytest.mark.parametrize(
    "values", [range(11), (-1, 1), (-1, 1, 2), (0, 1), (-1, 0, 1), (0, 0, 1, 1, 2, 3), range(-2, 3)]
)
def test_a_real_lowest_step_stays_a_rating(rec, values):
    rec.load([(user, item, values[(user + item) % len(values)]) for user, item, _ in taste_ratings()])
    assert rec.build().settings["unrated"] is None


def test_minus_one_far_below_two_values_means_seen(rec):
    rec.load([(user, item, (8, 9, 8, -1)[(user + item) % 4]) for user, item, _ in taste_ratings()])
    assert rec.build().settings["unrated"] == -1 and 8 <= rec.predict(3, 2).rating <= 9


def test_minus_one_below_a_scale_of_even_numbers_means_seen(rec):
    rec.load([(user, item, (2, 4, 6, 8, 10, -1)[(user + item) % 6]) for user, item, _ in taste_ratings()])
    assert rec.build().settings["unrated"] == -1


def test_a_few_zeros_are_no_sign_that_zero_means_seen(rec):
    values = [0, 0, 0, 0, 0, 0, 2, 3, 4, 4, 5, 5]
    rec.load([(number % 6, number // 3, value) for number, value in enumerate(values)])
    assert rec.build().settings["unrated"] is None


@pytest.mark.parametrize(
    ("usual", "odd", "column", "expected"),
    [(3, 4.5, "rating", 4.5), (Decimal(3), Decimal("4.75"), "rating", 4.75), (1, "007", "item_id", "007")],
)
def test_one_odd_value_in_a_frames_column_is_kept(rec, sql, usual, odd, column, expected):
    frame = pd.DataFrame({"user_id": range(5000), "item_id": 1, "rating": 3})
    rec.load(frame.assign(**{column: pd.Series([usual, odd, *[usual] * 4998], dtype=object)}))
    assert sql(f"SELECT {column} FROM ratings WHERE user_id = 1") == [(expected,)]


def test_objects_structs_and_an_index_that_is_a_column_too(rec, sql):
    user = uuid.uuid4()
    rec.load(pl.DataFrame({"user": [user], "item": [1]}))
    rec.load(pd.DataFrame({"user": [user], "item": [2]}).set_index("item", drop=False))
    rec.load_items(pl.DataFrame({"id": [1], "genres": [[{"id": 7, "name": "Drama"}]]}))
    assert sql("SELECT user_id, tags FROM ratings LEFT JOIN items USING (item_id)") == [(user, ["Drama"]), (user, None)]


LATE = [*({"id": number, "title": "A"} for number in range(300)), {"id": 300, "title": "B", "available": False}]


@pytest.mark.parametrize(
    ("method", "make", "options", "message"),
    [
        ("load_items", lambda _: LATE, {}, "'available' is missing from the first"),
        (
            "load_items",
            lambda saved: saved("".join(json.dumps(row) + "\n" for row in LATE)),
            {},
            "'available' is missing",
        ),
        ("load_items", lambda _: [StringIO("id,title\n1,A\n"), StringIO("id,stock\n2,0\n")], {}, "Only one.*title"),
        (
            "load",
            lambda _: [StringIO("user,item,event\n1,1,view\n"), StringIO("user,item\n2,1\n")],
            {},
            "Only one.*kind",
        ),
        ("load", lambda _: RATED.assign(age=3).pivot(index="user", columns="item"), {"wide": True}, "several levels"),
        ("load", lambda _: pd.DataFrame({"oak": [5], "elm": [3]}, index=["ann"]), {"wide": True}, "users or ratings"),
        (
            "load",
            lambda saved: saved("user,oak,elm\n" + "1,0,1\n" * 300 + "2,5,1\n"),
            {"wide": True},
            "other values later",
        ),
        ("load", lambda saved: saved("10,20,30\n0,4,0\n0,0,5\n"), {"wide": True}, "users or ratings"),
        ("load", lambda saved: saved("user,oak,All\n1,4,4\nAll,4,4\n"), {"wide": True}, "without margins"),
        ("load", lambda saved: saved(",rating,rating\nitem,1,2\n7,4,4\n"), {"wide": True}, "one row of header"),
        ("load", lambda saved: saved("1,4,5\n2,3,3\n"), {"wide": True, "header": False}, "must name the items"),
        ("load", lambda saved: saved("B00004YMCZ,A44CH1YSACA7O6,5.0\n"), {}, "items first.*--user 2 --item 1"),
        ("load", lambda saved: saved("".join(f"{n}{' 17' * n}\n" for n in range(1, 9))), {}, "a list of ids"),
        ("load", lambda saved: saved("{'user': 'ann', 'hours': 0.1, 'item': 41}\n"), {}, "is not JSON"),
        ("load", lambda _: [("\ud800", 1, 5)], {}, "surrogates"),
    ],
)
def test_what_would_be_lost_or_changed_is_refused(rec, saved, method, make, options, message):
    with pytest.raises(ItemCFError, match=message):
        getattr(rec, method)(make(saved), **options)


@pytest.mark.parametrize(
    ("header", "role", "taken"),
    [
        ("customer_name,customer_email,sku,order_id", "user", "customer_email"),
        ("Buyer Name,Buyer Username,Item Number,Order Number", "user", "Buyer Username"),
        ("user,item,Transaction ID,Order Number", "basket", "Order Number"),
        ("user,item,order,invoice_id", "basket", "invoice_id"),
        ("id_order_detail,id_order,id_customer,id_product", "basket", "id_order"),
    ],
)
def test_of_two_usual_names_the_surer_is_taken(rec, saved, header, role, taken):
    assert rec.load(saved(f"{header}\n1,2,3,4\n"), rating=False, dry_run=True).columns[role] == taken


def test_a_rating_beside_a_quantity_may_be_the_products_average(rec, saved):
    lines = saved("user_id,product_id,quantity,product_rating,order_id\n1,2,3,4.2,5\n")
    with pytest.raises(ItemCFError, match=r"--rating 'product_rating'.*--no-rating"):
        rec.load(lines)
    assert {"amount", "basket"} <= rec.load(lines, rating=False).columns.keys()


def test_a_long_table_is_not_sent_to_wide(rec, saved):
    with pytest.raises(ItemCFError, match="--item") as refusal:
        rec.load(saved("user_id,app_id,playtime_forever\n1,10,35\n1,20,600\n"))
    assert "--wide" not in str(refusal.value)


def test_a_catalogues_blank_tags_give_way_and_its_status_is_named(rec, saved, sql):
    loaded = rec.load_items(saved("SKU,Name,Tags,Categories,Published\nA,Mug,,Kitchen,-1\n"))
    assert sql("SELECT tags FROM items") == [(["Kitchen"],)]
    assert ["'Published' is not used" in notice for notice in loaded.notices] == [True]


def test_99_far_above_a_scale_means_not_rated(rec):
    rec.load([(user, item, 99 if (user + item) % 3 == 0 else rating) for user, item, rating in taste_ratings()])
    assert (rec.build().settings["unrated"], rec.status().scale) == (99, (1, 5))
