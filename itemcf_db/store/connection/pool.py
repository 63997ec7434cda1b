"""A bounded SQLAlchemy pool of our own, to whatever the caller named."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
import sqlalchemy
from psycopg.rows import tuple_row
from sqlalchemy import URL, Engine, exc

from itemcf_db import address, server
from itemcf_db.address import Connection
from itemcf_db.errors import ItemCFError
from itemcf_db.store.connection import engines, failures, poolers
from itemcf_db.store.connection.session import abandoning

Target = str | URL | Engine | None
"""None is the private server."""

MOST_CONNECTIONS = 10
OUR_DRIVER = "postgresql+psycopg://"


def resolve_target(target: Any) -> Target:
    if target is None or isinstance(target, str | URL):
        return target or os.environ.get("ITEMCF_DATABASE_URL") or None
    if isinstance(target, Engine):
        if target.dialect.name == "postgresql" and not target.dialect.is_async:
            return target
        raise ItemCFError(f"This engine is for {target.url.drivername}. Pass a PostgreSQL engine that is not async.")
    raise ItemCFError(
        f"Recommender takes a URL or an SQLAlchemy Engine, not a {type(target).__name__}. To join a transaction, "
        "write Recommender(engine).using(session). For an async engine there is AsyncRecommender."
    )


def default_size(target: Target) -> int:
    cap = engines.connection_cap(target) if isinstance(target, Engine) else None
    return min(cap or MOST_CONNECTIONS, MOST_CONNECTIONS)


def engine_options(size: int, patience: float | None) -> dict[str, Any]:
    """A caller who finds all connections lent waits for `patience` seconds, or with None until one is free."""
    bounds = {"pool_size": size, "max_overflow": 0, "pool_timeout": patience, "pool_use_lifo": True}
    return bounds | {"isolation_level": "AUTOCOMMIT"}


def open_pool(target: Target, *, size: int, patience: float | None) -> "Pool":
    options = engine_options(size, patience) | {"use_native_hstore": False}
    return Pool(sqlalchemy.create_engine(OUR_DRIVER, creator=lambda: open_connection(target), **options))


class Pool:
    def __init__(self, engine: Engine) -> None:
        self._pid = os.getpid()
        self._engine = engine

    @contextmanager
    def borrow(self) -> Iterator[sqlalchemy.Connection]:
        """A connection in autocommit. The server's errors come out as ours."""
        try:
            with self._own_engine().connect() as connection, self._explaining(connection), abandoning(connection):
                yield connection
        except exc.DBAPIError as error:  # while connecting, or while handing the connection back
            raise failures.explain(error, lost=True) from error

    def close(self) -> None:
        self._own_engine().dispose()

    @contextmanager
    def _explaining(self, connection: sqlalchemy.Connection) -> Iterator[None]:
        driver = connection.connection.driver_connection
        try:
            with failures.refusing_broken_text():
                yield
        except (exc.DBAPIError, psycopg.Error) as error:
            is_lost = connection.invalidated or (isinstance(driver, psycopg.Connection) and driver.closed)
            if is_lost:
                connection.invalidate()
                self.close()  # after a restart the idle ones are dead too
            raise failures.explain(error, lost=is_lost) from failures.driver_error(error)

    def _own_engine(self) -> Engine:
        if self._pid != os.getpid():  # forked: the parent's sockets are neither used nor closed
            self._engine.dispose(close=False)
            self._pid = os.getpid()
        return self._engine


def open_connection(target: Target) -> Connection:
    connection = _connect(target)
    connection.rollback()
    connection.autocommit = True
    connection.cursor_factory = psycopg.Cursor
    connection.row_factory = tuple_row
    if connection.info.server_version < 150000:
        connection.close()
        raise ItemCFError("This server is older than PostgreSQL 15. Point the URL at a newer one.")
    if connection.info.encoding != "utf-8":  # COPY sends UTF-8
        connection.execute("SET client_encoding = 'UTF8'")
    # A prepared statement would be left behind on whichever server connection a pooler lent.
    connection.prepare_threshold = None if poolers.is_proxied(connection) else 2
    return connection


def _connect(target: Target) -> Connection:
    if isinstance(target, Engine):
        return engines.connect(target)
    if target is None:
        return server.private.PrivateServer().connect()
    return address.connect(address.parse_url(target))
