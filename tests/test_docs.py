"""The manual's snippets run, and it names every command, method and setting."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from support import ids, orders, run_python

from itemcf_db import Recommender
from itemcf_db.cli import COMMANDS
from itemcf_db.cli.made_up import made_up_films
from itemcf_db.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text() for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}
SNIPPETS = {name: re.findall(r"^```(sh|sql|python)\n(.*?)^```", page, re.S | re.M) for name, page in PAGES.items()}
READERS_TABLES = """
CREATE TABLE customers AS SELECT id, 'Customer ' || id AS name FROM generate_series(40, 45) id;
CREATE TABLE orders AS SELECT id AS customer_id, 3 AS sku, 4 AS stars, now() AS ordered_at FROM customers;
CREATE TABLE sales AS SELECT id, id AS customer_id, now() AS placed_at, 'paid' AS state FROM customers;
CREATE TABLE order_lines AS SELECT id AS order_id, 3 AS product_id, 1 AS quantity FROM sales;
CREATE TABLE products AS SELECT id, 'Lamp ' || id AS name, 5 AS stock FROM generate_series(1, 97) id"""


@pytest.fixture
def readers_database(url, rec, sql, monkeypatch, tmp_path):
    sql(f"CREATE DATABASE {rec.schema}")
    own_url = url.replace("/postgres?", f"/{rec.schema}?")
    monkeypatch.setenv("ITEMCF_DATABASE_URL", own_url)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    for name, rows in zip(("ratings.csv", "movies.csv", "orders.csv"), (*made_up_films(), orders()), strict=True):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    with Recommender() as films, psycopg.connect(own_url, autocommit=True) as connection:
        films.load("ratings.csv")
        films.load_items("movies.csv")
        films.build()
        connection.execute(READERS_TABLES)
        yield connection


@pytest.mark.parametrize("page", sorted(name for name, found in SNIPPETS.items() if found and name != "web.md"))
def test_snippets_run(readers_database, page):
    for language, code in SNIPPETS[page]:
        if language == "sql":
            readers_database.execute(code)
        elif language == "python":
            exec(code, {})
        else:
            done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr}"


def test_the_shop_guide_fills_every_page(readers_database):
    (_, tables), (_, following), (_, pages), (_, campaign), *_ = SNIPPETS["shop.md"]
    readers_database.execute(tables)
    subprocess.run(["sh", "-ec", following + campaign + campaign], capture_output=True, check=True)
    assert [len(readers_database.execute(page).fetchall()) for page in pages.split(";")[:-1]] == [4, 4, 4, 8, 4, 4]
    sent = readers_database.execute("SELECT count(*), count(DISTINCT (user_id, item_id)) FROM store.sent")
    assert sent.fetchone() == (1764, 1764)  # 294 customers have an order that was not cancelled


def test_the_sqlalchemy_example_leaves_no_rating(readers_database):
    assert "Product object" in run_python(SNIPPETS["web.md"][0][1])
    assert not readers_database.execute("SELECT FROM itemcf.changes").fetchall()


@pytest.mark.parametrize(
    ("example", "client"),
    [
        (1, "from fastapi.testclient import TestClient; client = TestClient(app).__enter__()"),
        (2, "from django.test import Client; client = Client()"),
    ],
)
def test_the_web_examples_serve_requests(readers_database, example, client):
    requests = """
assert client.post("/ratings?user=900&item=17&stars=5").status_code == 200
print([[pick["item_id"] for pick in client.get(page).json()] for page in ("/picks?user=900", "/picks")])
client.__exit__(None, None, None) if hasattr(client, "__exit__") else None"""
    served = run_python(f"{SNIPPETS['web.md'][example][1]}\n{client}{requests}")
    with Recommender() as rec:
        assert rec.recommend(900)[0].source != "popular"
        assert served.strip() == str([ids(rec.recommend(900, 5)), ids(rec.recommend(None, 5))])


def test_the_plain_query_is_the_prediction(readers_database):
    (query,) = (code for _, code in SNIPPETS["sql.md"] if code.startswith("WITH rated"))
    expected = Recommender().predict(42, 17)
    assert expected.source == "neighbors"
    assert readers_database.execute(query).fetchone()[0] == pytest.approx(expected.rating, abs=1e-5)


def test_everything_public_is_documented():
    methods = [name for name in dir(Recommender) if callable(getattr(Recommender, name)) and not name.startswith("_")]
    functions = [path.stem for path in (ROOT / "itemcf_db/sql/api").glob("*.sql")]
    assert [name for name in COMMANDS if f"`itemcf {name}" not in PAGES["commands.md"]] == []
    assert [name for name in methods if f"`{name}(" not in PAGES["python.md"]] == []
    assert [name for name in Settings.model_fields if f"`{name}`" not in PAGES["method.md"]] == []
    assert [name for name in functions if name not in PAGES["sql.md"]] == []


def test_links_lead_somewhere():
    for name, page in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page):
            path = (ROOT if name == "README.md" else ROOT / "docs") / target
            assert path.exists(), f"{name}: {target}"
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in path.read_text().lower(), f"{name}: {anchor}"
