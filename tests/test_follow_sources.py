"""Following views, queries, events and the catalogue."""

from datetime import UTC, datetime

import pytest
from support import eventually, ids, working

from itemcf_db import ItemCFError, Recommender
from itemcf_db.jobs import sync

SHOP = """
CREATE TABLE products (id int PRIMARY KEY, name text, category text, stock int);
CREATE TABLE orders (id int UNIQUE, customer_id int, placed_at timestamptz DEFAULT now(), state text DEFAULT 'paid');
CREATE TABLE order_lines (order_id int, product_id int, quantity int DEFAULT 1);
INSERT INTO products SELECT n, 'Product ' || n, 'kind ' || n % 2, 5 FROM generate_series(1, 10) n;
INSERT INTO orders SELECT n, nullif(n % 20, 0), '2024-01-01'::date + n FROM generate_series(1, 100) n;
INSERT INTO order_lines SELECT n, 1 + n % 5 * 2 + line FROM generate_series(1, 100) n, generate_series(0, 1) line"""
LINES = """SELECT customer_id, product_id, quantity, placed_at, order_id
           FROM orders JOIN order_lines ON order_id = orders.id WHERE state <> 'cancelled'"""
NEW_ORDER = "INSERT INTO orders VALUES (500, 900); INSERT INTO order_lines VALUES (500, 1)"


@pytest.fixture
def shop(new_database):
    url, connection = new_database()
    connection.execute(SHOP)
    with Recommender(url) as rec:
        yield rec, connection


@pytest.mark.parametrize("source", [{"query": LINES}, {"table": "lines"}])
def test_orders_cancellations_and_stock_reach_the_lists_with_only_the_worker(shop, monkeypatch, source):
    rec, sql = shop
    monkeypatch.setattr(sync, "SHORTEST_REST", dict.fromkeys(sync.SHORTEST_REST, 0.2))
    sql.execute(f"CREATE VIEW lines AS {LINES}")
    rec.follow_items("products")
    followed = rec.follow(**source)
    assert (followed.rows, followed.table, len(followed.columns)) == (200, "events", 5)
    with working(rec):
        eventually(lambda: rec.status().build)
        for write, expected in (
            (NEW_ORDER, [2]),
            ("UPDATE products SET stock = 0 WHERE id = 2", []),
            ("UPDATE products SET stock = 1 WHERE id = 2", [2]),
            ("UPDATE orders SET state = 'cancelled' WHERE id = 500", []),
        ):
            sql.execute(write)
            eventually(lambda wanted=expected: ids(rec.recommend(900, include=[2], fill=False)) == wanted)
    assert rec.bought_together([3])[0].title == "Product 4" and rec.status().problems == []


def test_new_rows_come_by_their_time_with_no_comparison(shop, monkeypatch):
    rec, sql = shop
    monkeypatch.setattr(sync, "SHORTEST_REST", dict.fromkeys(sync.SHORTEST_REST, 3600))
    rec.follow(query=LINES)
    count = "SELECT count(*) FROM itemcf.events"
    with working(rec):
        sql.execute(f"UPDATE orders SET state = 'cancelled' WHERE id = 1; {NEW_ORDER}")
        eventually(lambda: sql.execute(count).fetchone() == (201,))
        sql.execute("INSERT INTO order_lines VALUES (500, 2)")  # of a time that was seen already
        eventually(lambda: sql.execute(count).fetchone() == (202,))
    assert rec.sync().rows == 10 and sql.execute(count).fetchone() == (200,)


def test_a_query_is_read_where_it_was_written(shop):
    rec, sql = shop
    sql.execute(f"CREATE SCHEMA app; CREATE TABLE app.lines AS {LINES}; CREATE TABLE public.lines (other int)")
    with Recommender(f"{rec._database.url}&options=-csearch_path%3Dapp") as within_app:
        within_app.follow(query="SELECT * FROM lines WHERE product_id % 2 = 0 -- half of them")
    assert (rec.sync().problems, rec.status().following) == ([], "a query")


def test_a_table_of_events_counts_at_commit_beside_other_routes(shop):
    rec, sql = shop
    sql.execute("""CREATE TABLE log (visitor int, sku int, action text, cart text, at timestamptz DEFAULT '2024-01-01');
                   INSERT INTO log VALUES (1, 1, 'buy'), (1, 1, 'buy'), (1, 2, 'view');
                   INSERT INTO log VALUES (NULL, 2, 'buy', 'g')""")
    columns = {"user": "visitor", "item": "sku", "kind": "action", "basket": "cart", "time": "at"}
    rec.load(query="TABLE log", **columns)
    rec.record(1, 1, "view")
    rec.follow("log", **columns)
    ours = "SELECT user_id, item_id, kind, basket_id, happened_at FROM itemcf.events WHERE happened_at < '2025-01-01'"
    for write in (
        "SELECT",
        "INSERT INTO log VALUES (1, 1, 'buy', NULL), (NULL, 3, 'buy', 'g')",
        "UPDATE log SET action = 'cart' WHERE sku = 2",
        "DELETE FROM log WHERE ctid = (SELECT min(ctid) FROM log WHERE sku = 1)",
        "TRUNCATE log",
    ):
        sql.execute(write)
        assert sorted(sql.execute(ours), key=str) == sorted(sql.execute("TABLE log"), key=str), write
    rec.sync()
    assert sql.execute("SELECT user_id, item_id, rating FROM itemcf.ratings").fetchall() == [(1, 1, 0.1)]


def test_following_again_after_a_stop_names_the_rows_left_over_and_its_advice_works(shop):
    rec, sql = shop
    assert "At least" not in " ".join(rec.follow(query=LINES).notices)
    rec.unfollow()
    sql.execute("UPDATE orders SET customer_id = 900 WHERE id = 1")
    assert "At least 2 stored events are not in the source" in " ".join(rec.follow(query=LINES).notices)
    sql.execute("TRUNCATE itemcf.events")
    rec.sync()
    assert sql.execute("SELECT count(*) FROM itemcf.events").fetchone() == (200,)


def test_an_edited_query_replaces_its_rows_and_another_table_adds_to_them(shop):
    rec, sql = shop
    rec.follow(query=LINES)
    rec.follow(query=f"{LINES} AND order_id <= 10")
    count = "SELECT count(*) FROM itemcf.events"
    assert sql.execute(count).fetchone() == (20,)
    sql.execute(f"CREATE TABLE one AS {LINES} AND order_id = 1; CREATE TABLE two AS {LINES} AND order_id = 2")
    rec.follow("one")
    rec.follow("two")
    assert sql.execute(count).fetchone() == (4,)


def test_following_views_does_not_take_the_orders_away(shop):
    rec, sql = shop
    rec.follow(query=LINES)
    sql.execute("CREATE TABLE views AS SELECT 1 AS customer_id, 2 AS product_id, now() AS viewed_at")
    with pytest.raises(ItemCFError, match=r"purchase events.*UNION ALL.*--stop"):
        rec.follow("views", kind="view")
    both = f"SELECT *, 'purchase' AS kind FROM ({LINES}) l UNION ALL SELECT 1, 2, 1, viewed_at, NULL, 'view' FROM views"
    assert "takes the place of a query" in rec.follow(query=both).notices[-1]
    kinds = sql.execute("SELECT kind, count(*) FROM itemcf.events GROUP BY 1 ORDER BY 1").fetchall()
    assert kinds == [("purchase", 200), ("view", 1)]


def test_a_run_says_that_its_source_is_broken(shop, caplog):
    rec, sql = shop
    rec.follow(query=LINES)
    sql.execute("ALTER TABLE orders RENAME state TO status")
    rec.refresh()
    assert "cannot be followed" in caplog.text


@pytest.mark.parametrize("sku", ["id + 1", "'SKU-' || id"])
@pytest.mark.parametrize("route", ["follow", "query", "rows"])
def test_a_catalogue_with_two_keys_is_asked_about(shop, sku, route):
    rec, sql = shop
    rec.follow(query=LINES)
    query = f"SELECT id, {sku} AS sku, name FROM products"
    rows = [dict(zip(("id", "sku", "name"), row, strict=True)) for row in sql.execute(query)]
    load = rec.follow_items if route == "follow" else rec.load_items
    source = {"source": rows} if route == "rows" else {"query": query}
    with pytest.raises(ItemCFError, match="--item 'id'"):
        load(**source)
    load(**source, item="id")
    assert sql.execute("SELECT title FROM itemcf.items WHERE item_id = 2").fetchone() == ("Product 2",)


def test_an_item_that_had_left_the_catalogue_before_is_not_listed(shop):
    rec, sql = shop
    sql.execute("UPDATE products SET stock = 0 WHERE id = 1")
    rec.follow(query=LINES)
    rec.follow_items(query="SELECT id, name FROM products WHERE stock > 0")
    rec.build()
    assert sorted(ids(rec.trending(20))) == list(range(2, 11))
    sql.execute("UPDATE products SET stock = 1")
    rec.sync()
    assert sorted(ids(rec.trending(20))) == list(range(1, 11))


def test_an_item_that_leaves_the_catalogue_is_not_listed_until_it_is_back(shop):
    rec, sql = shop
    rec.load_items([{"item_id": 77, "title": "by another route"}])
    rec.follow_items(query="SELECT id, name FROM products")
    rec.load([("text id", 1), ("text id", 77)])  # which makes the schema again
    unavailable = "SELECT item_id FROM itemcf.items WHERE NOT available ORDER BY 1"
    sql.execute("UPDATE itemcf.items SET available = false, tags = '{mine}' WHERE item_id = 3")
    sql.execute("DELETE FROM products WHERE id = 1")
    rec.sync()
    assert sql.execute(unavailable).fetchall() == [(1,), (3,)]
    sql.execute("INSERT INTO products VALUES (1, 'Back'); UPDATE products SET name = 'Three' WHERE id = 3")
    assert (rec.sync().items, rec.sync().items, sql.execute(unavailable).fetchall()) == (2, 0, [(3,)])
    assert sql.execute("SELECT title, tags FROM itemcf.items WHERE item_id = 3").fetchone() == ("Three", ["mine"])
    assert rec.unfollow(only_items=True) and rec.status().following_items is None


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("ARRAY['Food, Drink', NULL]", ["Food, Drink"]),
        ("'a | b, c'", ["a", "b, c"]),
        ("'a; b'", ["a", "b"]),
        ("""'["a b", "c"]'::jsonb""", ["a b", "c"]),
        ("ARRAY[1, 2]", ["1", "2"]),
        ("NULL::text", []),
    ],
)
def test_items_from_a_query(rec, sql, tags, expected):
    query = f"SELECT 1 AS id, 'Lamp' AS name, {tags} AS tags, 0 AS stock"
    assert (rec.load_items(query=query).written, rec.load_items(query=query).written) == (1, 0)
    assert sql("SELECT item_id, title, tags, available FROM items") == [(1, "Lamp", expected, False)]
    with pytest.raises(ItemCFError, match="Nothing was written"):
        rec.load_items(query="SELECT 2 AS id, 'Desk' AS name, 'soon' AS available")


@pytest.mark.parametrize("route", ["load", "follow"])
@pytest.mark.parametrize(
    "row",
    [
        "7, 'lamp'::char(8), true, 20240131",
        "'7'::text, 'lamp', 1.0, 1706659200000000",
        "7::numeric, 'lamp', '1', '2024-01-30 20:00 -0400'",
        "7::int2, 'lamp'::varchar, 1::real, '2024-01-31'::date",
    ],
)
def test_both_routes_read_values_alike(rec, sql, route, row):
    rec.init(item_type="text")
    getattr(rec, route)(query=f"SELECT * FROM (VALUES ({row})) v(user_id, item_id, rating, time)")
    assert sql("TABLE ratings") == [(7, "lamp", 1, datetime(2024, 1, 31, tzinfo=UTC))]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({}, "either a table or a view"),
        ({"query": "SELECT 1 AS user_id, 1 / (n - 2) AS item_id FROM generate_series(1, 3) n"}, "division by zero"),
        ({"query": "SELECT 'x' AS user_id, 1 AS item_id"}, "None of the 1 rows"),
        ({"query": "SELECT 1 AS user_id, 1 AS item_id; DROP TABLE orders"}, "syntax error"),
    ],
)
def test_a_refused_source_leaves_the_old_one_followed(shop, source, message):
    rec, sql = shop
    sql.execute(f"CREATE VIEW lines AS {LINES}")
    rec.follow("lines")
    with pytest.raises(ItemCFError, match=message):
        rec.follow(**source)
    assert (rec.status().following, rec.sync().rows) == ("public.lines", 0)


def test_following_names_each_column_that_wants_an_index(rec, sql):
    sql(f"CREATE SCHEMA {rec.schema}; CREATE TABLE sold AS SELECT 1 user_id, 2 item_id, 3 order_id")
    for column, role in (("user_id", "user"), ("order_id", "basket")):
        notice = f"The {role} column leads no index"
        assert notice in " ".join(rec.follow(f"{rec.schema}.sold", basket="order_id").notices)
        sql(f"CREATE INDEX ON sold ({column})")
        assert notice not in " ".join(rec.follow(f"{rec.schema}.sold", basket="order_id").notices)
