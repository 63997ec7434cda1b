"""Wrote 0001.sql and 0001.json, which are frozen. It runs under commit 856ac5e, from made-up data."""

import json
import random
import re
import subprocess
import tempfile
from dataclasses import astuple
from pathlib import Path

import psycopg
from itemcf_db.store.private_server import PrivateServer

from itemcf_db import Recommender
from itemcf_db.store import programs

HERE = Path(__file__).parent
SHOP = """
CREATE ROLE old_owner LOGIN; CREATE ROLE old_analyst LOGIN; CREATE ROLE old_app LOGIN;
CREATE SCHEMA itemcf AUTHORIZATION old_owner; CREATE SCHEMA reports AUTHORIZATION old_analyst;
CREATE TABLE public.orders (customer int, sku text, stars int, at timestamptz DEFAULT now());
ALTER TABLE public.orders OWNER TO old_app; GRANT SELECT, TRIGGER ON public.orders TO old_owner;
INSERT INTO public.orders SELECT 100 + n % 5, 'film ' || n, 1 + n % 5, '2026-03-01' FROM generate_series(1, 20) n;
INSERT INTO public.orders VALUES (NULL, 'film 1', 3, '2026-03-01')"""
VIEWS = """
SET ROLE old_analyst;
CREATE VIEW reports.picks AS
SELECT u AS user_id, r.rank, r.item_id, s.item_id AS goes_with
FROM generate_series(1, 5) u, itemcf.recommend(u, n => 3) r, itemcf.similar_items(r.item_id, 1) s;
CREATE MATERIALIZED VIEW reports.basket AS SELECT * FROM itemcf.recommend_for(ARRAY['film 1', 'film 4']);
RESET ROLE"""


def made_up_ratings():
    draw = random.Random(0)
    for user in range(1, 41):
        for item in draw.sample(range(1, 25), 10):
            stars = draw.choice((4, 5) if item % 3 == user % 3 else (1, 2, 3, 4))
            yield user, f"film {item}", stars, 1_760_000_000 + draw.randrange(10**7)


with tempfile.TemporaryDirectory() as home:
    server = PrivateServer(Path(home))
    server.connect().close()
    try:
        admin = psycopg.connect(server.url, autocommit=True)
        admin.execute(SHOP)
        rec = Recommender(server.url.replace("itemcf@", "old_owner@"))
        rec.load(made_up_ratings())
        rec.load_items(
            {"item_id": f"film {n}", "title": f"Film {n}", "tags": [f"kind {n % 3}"], "available": n != 7}
            for n in range(1, 25)
        )
        rec.follow("public.orders", user="customer", item="sku", rating="stars", time="at")
        rec.grant("old_analyst")
        rec.grant("old_app", write=True)
        rec.build(stored_neighbors=8, stored_weights=8)
        admin.execute(VIEWS)
        rec.rate(1, "film 25", 5)
        admin.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO public.orders VALUES (2, 'film 26', 4); COMMIT")
        answers = {
            "predict": [astuple(rec.predict(user, "film 2")) for user in range(1, 42)],
            "recommend": [list(map(astuple, rec.recommend(user, 20))) for user in (1, 2, 3, 100, 999)],
            "recommend_for": list(map(astuple, rec.recommend_for(["film 1", "film 4"]))),
            "similar_items": list(map(astuple, rec.similar_items("film 2"))),
            "explain_recommendation": list(map(astuple, rec.explain_recommendation(1, rec.recommend(1)[0].item_id))),
            "picks": admin.execute("SELECT * FROM reports.picks ORDER BY 1, 2").fetchall(),
        }
        (HERE / "0001.json").write_text(json.dumps(answers) + "\n")
        dump = subprocess.run([programs.find() / "pg_dump", "-d", server.url], capture_output=True, text=True).stdout
        (HERE / "0001.sql").write_text(re.sub(r"^\\(un)?restrict .*\n", "", dump, flags=re.MULTILINE))
    finally:
        server.stop()
