"""A throwaway copy of the schema, for evaluation.

It is made in the connection's own temporary schema. So it needs no right to create schemas, nobody else
can see it, and PostgreSQL removes it when the connection ends, however that happens.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from itemcf_db.store import schema
from itemcf_db.store.database import Database, Row
from itemcf_db.store.schema import Shape


@contextmanager
def scratch_schema(database: Database, shape: Shape) -> Iterator[Database]:
    with database.connect_directly("Evaluation") as connection:
        with database.pinned_to(connection).session() as session:
            session.run("SET temp_buffers = '2GB'; SET max_parallel_workers_per_gather = 0; SET jit = off")
            session.run("CREATE TEMP TABLE itemcf_first ()")
            scratch = database.pinned_to(connection, session.one("SELECT pg_my_temp_schema()::regnamespace::text"))
        schema.install(scratch, shape)
        yield scratch


def bias_only(scratch: Database, users: list[int], items: list[int]) -> list[float]:
    """What the baseline alone would predict for each pair."""
    rows = scratch.fetch(
        """WITH pairs AS (SELECT * FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY p(user_id, item_id, place)),
                terms AS MATERIALIZED (
                    SELECT u.user_id, (itemcf._user_terms(m, u.user_id)).baseline, m.low, m.high
                    FROM (SELECT DISTINCT user_id FROM pairs) u, itemcf.model m)
           SELECT array_agg(least(greatest(baseline + coalesce(s.bias, 0), low), high) ORDER BY place)
           FROM pairs JOIN terms USING (user_id) LEFT JOIN itemcf.item_stats s USING (item_id)""",
        users,
        items,
    )
    return list(rows[0][0])


def most_popular(scratch: Database, users: list[int], n: int) -> list[Row]:
    """User, rank and item: the popular fill alone, less what each user has rated."""
    return scratch.fetch(
        """SELECT u.id, r.rank, r.item_id
           FROM unnest($1::bigint[]) u(id), LATERAL itemcf.recommend(
               NULL, $2::int, exclude => ARRAY(SELECT item_id FROM itemcf.ratings WHERE user_id = u.id)) r""",
        users,
        n,
    )


def set_query_settings(scratch: Database, **settings: Any) -> None:
    """Change settings that only queries read, with no build."""
    assignments = ", ".join(f"{name} = ${number}" for number, name in enumerate(settings, 1))
    scratch.fetch(f"UPDATE itemcf.model SET {assignments} RETURNING 1", *settings.values())
