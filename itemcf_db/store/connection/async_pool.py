"""A bounded pool of asyncio connections, to whatever the caller named. Use it under SQLAlchemy's greenlet bridge."""

import asyncio
from contextlib import closing
from typing import Any

import psycopg
from sqlalchemy import URL
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from itemcf_db.errors import ItemCFError
from itemcf_db.store.connection import engines, pool
from itemcf_db.store.connection.pool import OUR_DRIVER, Pool, Target

AsyncTarget = str | URL | AsyncEngine | None


def open_pool(target: AsyncTarget) -> Pool:
    if isinstance(target, AsyncEngine) and target.dialect.name == "postgresql":
        options = pool.engine_options(pool.default_size(target.sync_engine), patience=None)
        engine = create_async_engine(target.url, creator=lambda: _connect_like(target), **options)
    elif target is None or isinstance(target, str | URL):
        options = pool.engine_options(pool.MOST_CONNECTIONS, patience=None) | {"use_native_hstore": False}
        url = pool.resolve_target(target)
        engine = create_async_engine(OUR_DRIVER, async_creator=lambda: _connect(url), **options)
    else:
        raise ItemCFError(
            f"AsyncRecommender takes a URL or an async PostgreSQL engine, not this {type(target).__name__}. "
            "To join a transaction, write AsyncRecommender(engine).using(session)."
        )
    return Pool(engine.sync_engine)


def _connect_like(engine: AsyncEngine) -> Any:
    """With SQLAlchemy's adapter still around it, which holds such settings as asyncpg needs behind a pooler."""
    connection = engines.open_with_its_driver(engine.sync_engine)
    connection.rollback()
    return connection


async def _connect(target: Target) -> psycopg.AsyncConnection[Any]:
    conninfo, password, prepare_threshold = await asyncio.to_thread(_find_the_way, target)
    return await psycopg.AsyncConnection.connect(conninfo, password=password, prepare_threshold=prepare_threshold)


def _find_the_way(target: Target) -> tuple[str, str | None, int | None]:
    """A plain connection goes first: it starts the private server, looks for a pooler, and explains a failure."""
    with closing(pool.open_connection(target)) as scout:
        return scout.info.dsn, scout.info.password or None, scout.prepare_threshold
