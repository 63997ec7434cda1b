"""Migrations, names and dropping."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy
from alembic.script import ScriptDirectory
from support import ids, taste_ratings

from itemcf_db import ItemCFError, Recommender
from itemcf_db.store import schema

ROOT = Path(__file__).parent.parent
NEXT_REVISION = """
from alembic import op
revision, down_revision = "9999", "{}"
def upgrade():
    op.execute("ALTER TABLE items ADD note text")
"""


def alembic(url, rec, *arguments, folder=ROOT):
    environment = os.environ | {"ITEMCF_DATABASE_URL": url, "ITEMCF_SCHEMA": rec.schema, "PYTHONPATH": str(folder)}
    subprocess.run([sys.executable, "-m", "alembic", *arguments], cwd=folder, env=environment, check=True)


def test_the_revision_files_agree_with_alembic():
    walked = ScriptDirectory(ROOT / "migrations").walk_revisions()
    assert [script.revision for script in walked][::-1] == schema.revisions()


def test_a_change_to_the_sql_comes_with_a_revision():
    """Functions are applied again only by an upgrade, so installed schemas would miss such a change."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted((ROOT / "sql").glob("*.sql"))))
    assert (schema.head(), digest.hexdigest()[:12]) == ("0001", "71c72e40d4ef")


def test_plain_alembic_beside_a_hosts_own_history(rec, url, sql):
    sql("CREATE TABLE IF NOT EXISTS public.alembic_version AS SELECT 'theirs' AS version_num")
    alembic(url, rec, "-x", "user_type=text", "upgrade", "head")
    rec.load([(f"u{user}", item, rating) for user, item, rating in taste_ratings()])
    rec.build()
    assert rec.predict("u1", 2).source == "neighbors"
    assert sql("SELECT * FROM public.alembic_version") == [("theirs",)]


def test_the_oldest_schema_upgrades_with_every_row(rec, url, sql, tmp_path, monkeypatch):
    """One more revision is added on top, so that this is a real upgrade even while the oldest is the head."""
    alembic(url, rec, "upgrade", schema.revisions()[0])
    sql("INSERT INTO ratings SELECT n % 30, n / 30, 1 + n % 7 % 5 FROM generate_series(0, 299) n")
    sql("INSERT INTO items VALUES (1, 'One', '{a}', false)")
    rows = "SELECT r.*, title, tags, available FROM ratings r LEFT JOIN items USING (item_id) ORDER BY 1, 2"
    before = sql(rows)
    rec.build()
    answers = rec.predict(1, 2), ids(rec.recommend(99))
    sql("CREATE VIEW mine AS SELECT predict(1, 2), * FROM item_similarities; DROP FUNCTION _votes")

    newer = tmp_path / "newer"
    shutil.copytree(ROOT / "migrations", newer / "migrations")
    (newer / "migrations/versions/9999_next.py").write_text(NEXT_REVISION.format(schema.head()))
    known = [*schema.revisions(), "9999"]
    monkeypatch.setattr(schema, "revisions", lambda: known)
    files = schema.files
    monkeypatch.setattr(
        schema, "files", lambda name: newer / "migrations" if name.endswith("migrations") else files(name)
    )
    with Recommender(url, rec.schema) as upgraded:
        assert (upgraded.predict(1, 2), ids(upgraded.recommend(99))) == answers
    assert sql(rows) == before
    assert sql("SELECT note FROM items") == [(None,)] and sql("SELECT * FROM mine")

    monkeypatch.undo()
    with pytest.raises(ItemCFError, match=r"revision 9999, which is newer.*Upgrade"):
        Recommender(url, rec.schema).predict(1, 2)


@pytest.mark.parametrize("name", ["My Schema", "a\"b'; %s :x $1 itemcf.é\\"])
def test_odd_schema_names(url, name):
    with Recommender(url, name) as rec:
        rec.load(taste_ratings(5000))
        rec.load(query="SELECT 1 AS user_id, 500 AS item_id, 5 AS rating")
        rec.build()
        rec.forget_user(2)
        rec.refresh()
        assert len(rec.recommend(1)) == 10 and rec.export("items", "items.csv") == 0
        assert rec.drop() == [] and rec.status().user_type is None


def test_drop_names_dependent_objects_and_keeps_users_tables(rec, sql):
    rec.load(taste_ratings())
    sql(f"CREATE VIEW public.{rec.schema}_view AS SELECT * FROM item_similarities; CREATE TABLE notes AS SELECT 1")
    with pytest.raises(ItemCFError, match=f"{rec.schema}_view"):
        rec.drop()
    rec.rate(1, 500, 1)
    assert rec.status().pending_changes == 721
    sql(f"DROP VIEW public.{rec.schema}_view")
    assert rec.drop() == ["notes"]
    assert sql("SELECT count(*) FROM pg_proc WHERE pronamespace = current_schema::regnamespace") == [(0,)]


def test_a_schema_with_a_ratings_table_of_its_own_is_left_alone(rec, sql):
    sql(f"CREATE SCHEMA {rec.schema}; CREATE TABLE ratings AS SELECT 1")
    with pytest.raises(ItemCFError, match="already exists"):
        rec.init()
    assert rec.drop() == [] and sql("SELECT * FROM ratings") == [(1,)]


def test_tables_and_functions_have_comments(rec, sql):
    rec.init()
    bare = """SELECT relname FROM pg_class WHERE relnamespace = current_schema::regnamespace AND relkind IN ('r', 'v')
                  AND obj_description(oid) IS NULL
              UNION SELECT proname FROM pg_proc WHERE pronamespace = current_schema::regnamespace
                  AND proname !~ '^_' AND obj_description(oid) IS NULL"""
    assert sql(bare) == [(schema.VERSION_TABLE,)]


def test_an_engine_is_used_and_left_as_it_was(url, rec):
    engine = sqlalchemy.create_engine(url.replace("postgresql", "postgresql+psycopg", 1))
    with Recommender(engine, rec.schema) as through_engine:
        through_engine.load(taste_ratings())
        through_engine.build()
        assert through_engine.predict(1, 2) == rec.predict(1, 2)
    with engine.connect() as connection:
        assert not connection.connection.dbapi_connection.autocommit
    engine.dispose()
