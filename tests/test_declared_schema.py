"""tables.py and functions.py say what the migrations and sql/ make."""

import pytest
from sqlalchemy.dialects import postgresql
from sqlalchemy.types import to_instance

from itemcf_db.functions import Functions
from itemcf_db.tables import Tables

COLUMNS = """
SELECT relname, attname, format_type(atttypid, NULL), attnotnull,
       EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND attnum = ANY (indkey[:indnkeyatts - 1]))
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
WHERE relnamespace = current_schema::regnamespace AND relkind IN ('r', 'v')"""
FUNCTIONS = """
SELECT proname, proargnames[:pronargs], proargtypes::regtype[]::text[] FROM pg_proc
WHERE pronamespace = current_schema::regnamespace AND (proname !~ '^_' OR proname = '_forget_user')"""


@pytest.fixture
def type_name(rec, sql):
    rec.init()
    return lambda kind: sql("SELECT %s::regtype::text", to_instance(kind).compile(postgresql.dialect()))[0][0]


def test_the_tables(rec, sql, type_name):
    declared = {
        (table.name, column.name, type_name(column.type), not column.nullable, column.primary_key)
        for table in Tables(rec.schema).metadata.tables.values()
        for column in table.columns
    }
    assert declared == set(sql(COLUMNS))


def test_the_functions_arguments(rec, sql, type_name):
    declared = [
        (function.name, list(function.arguments), list(map(type_name, function.arguments.values())))
        for function in vars(Functions(rec.schema)).values()
    ]
    assert sorted(declared) == sorted(sql(FUNCTIONS))


def test_the_functions_columns(rec, sql, type_name):
    for function in vars(Functions(rec.schema)).values():
        nulls = ", ".join(["NULL"] * len(function.arguments))
        sql(f"CREATE VIEW probe AS SELECT * FROM {function.name}({nulls})")
        found = [row[1:3] for row in sql(f"{COLUMNS} AND relname = 'probe' ORDER BY attnum")]
        assert found == [(name, type_name(kind)) for name, kind in function.columns.items()]
        sql("DROP VIEW probe")
