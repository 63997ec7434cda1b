"""A table to follow, and what `ratings` should then hold."""

COLUMNS = {"user": "Who", "item": "sku", "rating": "stars", "time": "at"}
TABLE = '(id serial, "Who" int, sku text, stars numeric, at timestamptz DEFAULT clock_timestamp(), note text)'
LATEST = """SELECT DISTINCT ON ("Who", sku) "Who", sku, stars::float8, at::timestamptz FROM "Orders"
            WHERE "Who" IS NOT NULL AND sku <> '' AND stars < 'NaN' ORDER BY "Who", sku, at DESC"""


def order(user, sku, stars, table='"Orders"'):
    return f"""INSERT INTO {table} ("Who", sku, stars) VALUES ({user}, '{sku}', {stars})"""
