"""Migrations, names and dropping."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from support import taste_ratings

from itemcf_db import ItemCFError, Recommender
from itemcf_db.store.schema import shape as schema
from itemcf_db.tables import VERSION_TABLE

ROOT = Path(__file__).parent.parent


def alembic(url, rec, *arguments, folder=ROOT):
    environment = os.environ | {"ITEMCF_DATABASE_URL": url, "ITEMCF_SCHEMA": rec.schema, "PYTHONPATH": str(folder)}
    subprocess.run([sys.executable, "-m", "alembic", *arguments], cwd=folder, env=environment, check=True)


def test_the_revision_files_agree_with_alembic():
    walked = ScriptDirectory(ROOT / "itemcf_db/migrations").walk_revisions()
    assert [script.revision for script in walked][::-1] == schema.revisions()


def test_a_change_to_the_sql_comes_with_a_revision():
    """Functions are applied again only by an upgrade, so installed schemas would miss such a change."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted((ROOT / "itemcf_db/sql").glob("*/*.sql"))))
    assert (schema.head(), digest.hexdigest()[:12]) == ("0002", "d6b957639845")


def test_the_released_revision_is_never_edited():
    released = (ROOT / "itemcf_db/migrations/versions/0001_tables.py").read_bytes()
    assert hashlib.sha256(released).hexdigest()[:12] == "83c1eac5f8a4"


def test_plain_alembic_beside_a_hosts_own_history(rec, url, sql):
    sql("CREATE TABLE IF NOT EXISTS public.alembic_version AS SELECT 'theirs' AS version_num")
    alembic(url, rec, "-x", "user_type=text", "upgrade", "head")
    rec.load([(f"u{user}", item, rating) for user, item, rating in taste_ratings()])
    rec.build()
    assert rec.predict("u1", 2).source == "neighbors"
    assert sql("SELECT * FROM public.alembic_version") == [("theirs",)]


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
    assert sql(bare) == [(VERSION_TABLE,)]
