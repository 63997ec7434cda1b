"""Gives synthetic ratings what real ones have, so that every part of the model is at work."""

from pathlib import Path
from typing import Any

import numpy as np

DAY = 86_400
# An item comes out on a day of its own in ten years, and is taken a few months later or, by some, much later.
# A user comes every 5 to 40 days, and takes one item a minute.
TIMED = f"""
SELECT u, i, r, visit, 1_000_000_000 + visit * {DAY} + 60 * row_number() OVER (PARTITION BY u, visit ORDER BY day) AS t
FROM (SELECT *, (day // gap * gap)::BIGINT AS visit
      FROM (SELECT u, i, r, (5 + hash(u) % 36)::INT AS gap,
                   least((hash(i) % 3650)::INT - 1000 + 30 * exp((hash(u, i) % 4800) / 1000),
                         3650 - hash(i, u) % 700)::INT AS day
            FROM read_csv($1) ratings(u, i, r, old_time)))"""
AS_RATINGS = f"SELECT u AS user_id, i AS item_id, r AS rating, t AS timestamp FROM ({TIMED}) ORDER BY t"
WITH_TEXT_IDS = f"SELECT * REPLACE ('user-' || user_id AS user_id, 'item-' || item_id AS item_id) FROM ({AS_RATINGS})"
# A fifth of the rows are the first item of their user's history again.
AS_EVENTS = f"""
SELECT u AS user_id, if(hash(u, i) % 5 = 0, first(i) OVER (PARTITION BY u ORDER BY t), i) AS item_id,
       CASE WHEN r >= 4.5 THEN 'purchase' WHEN r >= 4 THEN 'cart' WHEN r <= 0.5 THEN 'return' ELSE 'view' END AS event,
       1 + hash(i, t) % 3 AS quantity, t AS timestamp, u * 10_000 + visit AS order_id
FROM ({TIMED}) ORDER BY t"""
# Each item has a rating, and a few have very many.
LONG_TAIL = """
SELECT DISTINCT ON (u, i) 1 + hash(n) % 100_000 AS u,
       if(n <= $items, n, 1 + floor($items * ((hash(n, 1) % 1e9) / 1e9) ^ 5)::INT) AS i, 1 + hash(n, 2) % 5 AS r, 0 AS t
FROM generate_series(1, $ratings) numbers(n)"""


def write(query: str, source: Path, target: Path) -> Path:
    """`source` is a CSV of integer user, integer item, rating and time."""
    import duckdb

    duckdb.sql(query, params=[str(source)]).write_csv(str(target))
    return target


def write_long_tail(folder: Path, ratings: int, items: int) -> Path:
    import duckdb

    duckdb.sql(LONG_TAIL, params={"ratings": ratings, "items": items}).write_csv(str(folder / "untimed.csv"))
    return write(AS_RATINGS, folder / "untimed.csv", folder / "long tail.csv")


def catalogue(items: int) -> Any:
    """Five words and three tags for each, a few of them common and most rare."""
    import pandas as pd

    random = np.random.default_rng(0)
    words, tags = (random.zipf(1.2, (items, count)) % size for count, size in ((5, 50_000), (3, 500)))
    columns = {
        "item_id": np.arange(1, items + 1),
        "title": [" ".join(f"word{word}" for word in row) for row in words],
        "tags": ["|".join(f"tag{tag}" for tag in row) for row in tags],
    }
    return pd.DataFrame(columns)
