"""A pool of connections to one schema."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar, cast

import psycopg
from psycopg import errors
from sqlalchemy import Engine, exc
from sqlalchemy.pool import QueuePool

from itemcf_db.errors import ConnectionLost, ItemCFError
from itemcf_db.store import address
from itemcf_db.store.address import Connection

T = TypeVar("T")
R = TypeVar("R")
Row = tuple[Any, ...]

DEFAULT_SCHEMA = "itemcf"
WAYS_OUT: dict[type[psycopg.Error], str] = {
    errors.InsufficientPrivilege: "Ask the schema's owner to run this, or `itemcf grant ROLE --read` or `--write`.",
    errors.ReadOnlySqlTransaction: "This job writes, so point it at the primary server.",
    errors.LockNotAvailable: "Another transaction is holding the table. Try again when it has ended.",
    errors.InvalidSchemaName: "Load ratings first with `itemcf load FILE`, or check --schema.",
}


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@lru_cache(maxsize=1024)
def _qualify(statement: str, schema: str) -> bytes:
    return statement.replace("itemcf.", f"{quote(schema)}.").encode()


class Database:
    """Statements name their objects `itemcf.name`, which stands for this schema, and bind $1, $2, ..."""

    def __init__(self, url: str | Engine | None = None, schema: str | None = None) -> None:
        self.url = url or os.environ.get("ITEMCF_DATABASE_URL") or None
        self.schema = schema or os.environ.get("ITEMCF_SCHEMA") or DEFAULT_SCHEMA
        if len(self.schema.encode()) > 63 or re.search(r"^pg_|\$\$|[\x00-\x1f]", self.schema):
            raise ItemCFError(
                f"{self.schema!r} cannot name a schema. Use at most 63 bytes, with no $$ and no pg_ in front."
            )
        self.width = 2
        """How many connections a job may use at once."""
        self._pinned: Connection | None = None
        self._pool = self._new_pool()
        self._pid = os.getpid()

    def connect(self) -> Connection:
        """A new connection, outside the pool."""
        connection = self._open()
        connection.rollback()
        connection.autocommit = True
        connection.cursor_factory = psycopg.RawCursor
        connection.row_factory = psycopg.rows.tuple_row
        if connection.info.server_version < 150000:
            connection.close()
            raise ItemCFError("This server is older than PostgreSQL 15. Point the URL at a newer one.")
        # A prepared statement would be left behind on whichever server connection a pooler lent.
        connection.prepare_threshold = None if address.is_pooled(connection) else 2
        return connection

    def connect_directly(self, job: str) -> Connection:
        connection = self.connect()
        if connection.prepare_threshold is None:
            connection.close()
            raise ItemCFError(
                f"{job} keeps state on its connection, and this URL leads to a pooler such as PgBouncer. "
                "Point --url at PostgreSQL itself."
            )
        return connection

    def pinned_to(self, connection: Connection, schema: str | None = None) -> "Database":
        """A Database that does all of its work on one connection."""
        pinned = Database(self.url)
        pinned.schema, pinned.width, pinned._pinned = schema or self.schema, 1, connection
        return pinned

    def qualified(self, name: str) -> str:
        return f"{quote(self.schema)}.{name}"

    def sql(self, statement: str) -> bytes:
        return _qualify(statement, self.schema)

    def fetch(self, statement: str, *parameters: Any) -> list[Row]:
        """Run one statement. It is sent again if the connection was dead, so it must be safe to repeat."""
        try:
            return self._fetch(statement, parameters)
        except ConnectionLost:
            return self._fetch(statement, parameters)

    @contextmanager
    def session(self) -> Iterator["Session"]:
        """A live connection, in autocommit."""
        self.fetch("SELECT")
        with self._borrow() as connection:
            yield Session(connection, self)

    @contextmanager
    def transaction(self, isolation: str = "READ COMMITTED") -> Iterator["Session"]:
        with self.session() as session, session.connection.transaction():
            session.run(
                f"SET TRANSACTION ISOLATION LEVEL {isolation}; SET LOCAL jit = off; "
                "SET LOCAL idle_in_transaction_session_timeout = 0"
            )
            yield session

    def map(self, function: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
        """Results in order, from up to `width` calls at once."""
        pool = ThreadPoolExecutor(self.width)
        try:
            yield from pool.map(function, parts) if self.width > 1 else map(function, parts)
        finally:
            pool.shutdown(cancel_futures=True)

    def close(self) -> None:
        self._own_pool().dispose()

    def _fetch(self, statement: str, parameters: Sequence[Any]) -> list[Row]:
        with self._borrow() as connection:
            return connection.execute(self.sql(statement), parameters).fetchall()

    @contextmanager
    def _borrow(self) -> Iterator[Connection]:
        lent = None if self._pinned else self._own_pool().connect()
        connection = cast(Connection, lent.dbapi_connection if lent else self._pinned)
        try:
            yield connection
        except UnicodeEncodeError as error:
            raise ItemCFError(f"{error.object!r:.80} is not valid Unicode. Check how it was decoded.") from None
        except psycopg.Error as error:
            if connection.closed:
                self.close()  # after a restart the idle ones are dead too
            raise explain(error, lost=connection.closed) from error
        finally:
            if lent and connection.pgconn.transaction_status != psycopg.pq.TransactionStatus.IDLE:
                lent.invalidate()
            elif lent:
                lent.close()

    def _own_pool(self) -> QueuePool:
        if self._pid != os.getpid():  # forked: the parent's sockets are neither used nor closed
            self._pool, self._pid = self._new_pool(), os.getpid()
        return self._pool

    def _new_pool(self) -> QueuePool:
        return QueuePool(cast(Any, self.connect), pool_size=8, max_overflow=-1, reset_on_return=None, use_lifo=True)

    def _open(self) -> Connection:
        if self.url is None:
            from itemcf_db.store.private_server import PrivateServer

            return PrivateServer().connect()
        if isinstance(self.url, str):
            return address.connect(address.parse_url(self.url))
        if self.url.driver != "psycopg":
            return address.connect(address.parse_url(self.url.url.render_as_string(hide_password=False)))
        try:
            # Through the caller's engine, for its credentials and hooks, but never handed back altered.
            lent = self.url.raw_connection()
        except (exc.DBAPIError, psycopg.Error) as error:
            raise ConnectionLost(f"The engine cannot connect: {str(error).splitlines()[0]}") from None
        connection = cast(Connection, lent.dbapi_connection)
        lent.detach()
        return connection


class Session:
    """One borrowed connection."""

    def __init__(self, connection: Connection, database: Database) -> None:
        self.connection = connection
        self.database = database

    def run(self, statement: str | bytes, *parameters: Any) -> psycopg.Cursor[Row]:
        """Bytes are sent as they are, which is how text that holds a user's names must be sent."""
        query = self.database.sql(statement) if isinstance(statement, str) else statement
        return self.connection.execute(query, parameters or None, prepare=False)

    def one(self, statement: str, *parameters: Any) -> Any:
        """The first value of the first row, or None."""
        row = self.run(statement, *parameters).fetchone()
        return row[0] if row else None

    def is_read_only(self) -> bool:
        return bool(self.one("SELECT current_setting('transaction_read_only')::boolean"))

    def limit_lock_waits(self) -> None:
        """While we wait for a table's lock, the application queues behind us, so we do not wait long."""
        self.run("SET LOCAL lock_timeout = '5s'")

    def lock(self, purpose: str) -> None:
        """Wait until no other transaction is doing this to the schema."""
        self.run("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", f"itemcf {purpose} {self.database.schema}")


def explain(error: psycopg.Error, lost: bool = False) -> ItemCFError:
    message = error.diag.message_primary or str(error)
    if lost:
        return ConnectionLost(f"The connection to PostgreSQL was lost: {message.splitlines()[0]}. Try again.")
    parts = (message, error.diag.message_detail, WAYS_OUT.get(type(error)))
    return ItemCFError(" ".join(part.rstrip(".") + "." for part in parts if part))
