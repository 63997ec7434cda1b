"""A bounded SQLAlchemy pool of our own, to whatever the caller named."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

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


def check_target(target: Any) -> Target:
    if target is None or isinstance(target, str | URL):
        return target
    if isinstance(target, Engine):
        if target.dialect.name == "postgresql" and not target.dialect.is_async:
            return target
        raise ItemCFError(f"This engine is for {target.url.drivername}. Pass a PostgreSQL engine that is not async.")
    raise ItemCFError(
        f"Recommender takes a URL or an SQLAlchemy Engine, not a {type(target).__name__}: it opens connections of its "
        "own, and commits on them. Pass session.get_bind(), connection.engine, or an async engine's .url."
    )


def default_size(target: Target) -> int:
    cap = engines.connection_cap(target) if isinstance(target, Engine) else None
    return min(cap or MOST_CONNECTIONS, MOST_CONNECTIONS)


class Pool:
    def __init__(self, target: Target, *, size: int, patience: float | None) -> None:
        """A caller who finds all connections lent waits for `patience` seconds, or with None until one is free."""
        self._pid = os.getpid()
        self._engine = sqlalchemy.create_engine(
            "postgresql+psycopg://",
            creator=lambda: open_connection(target),
            isolation_level="AUTOCOMMIT",
            use_native_hstore=False,
            pool_size=size,
            max_overflow=0,
            pool_timeout=patience,
            pool_use_lifo=True,
        )

    @contextmanager
    def borrow(self) -> Iterator[sqlalchemy.Connection]:
        """A connection in autocommit. The server's errors come out as ours."""
        try:
            with self._own_engine().connect() as connection, self._explaining(connection), abandoning(connection):
                yield connection
        except exc.DBAPIError as error:  # while connecting, or while handing the connection back
            raise failures.explain(failures.driver_error(error), lost=True) from error

    def close(self) -> None:
        self._own_engine().dispose()

    @contextmanager
    def _explaining(self, connection: sqlalchemy.Connection) -> Iterator[None]:
        driver = cast(Connection, connection.connection.driver_connection)
        try:
            yield
        except UnicodeEncodeError as error:
            raise ItemCFError(f"{error.object!r:.80} is not valid Unicode. Check how it was decoded.") from None
        except (exc.DBAPIError, psycopg.Error) as error:
            cause = failures.driver_error(error)
            if driver.closed:
                connection.invalidate()
                self.close()  # after a restart the idle ones are dead too
            raise failures.explain(cause, lost=driver.closed) from cause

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
