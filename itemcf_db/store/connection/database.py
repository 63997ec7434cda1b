"""The way to one schema."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

import sqlalchemy
from sqlalchemy import exc

from itemcf_db.errors import ConnectionLost, ItemCFError
from itemcf_db.functions import Functions
from itemcf_db.statements.answers import Answers
from itemcf_db.statements.writes import Writes
from itemcf_db.store.connection import pool, poolers
from itemcf_db.store.connection.pool import Pool, Target
from itemcf_db.store.connection.session import Session
from itemcf_db.tables import Tables

T = TypeVar("T")
R = TypeVar("R")

DEFAULT_SCHEMA = "itemcf"
PING = sqlalchemy.select(sqlalchemy.true())


class Database:
    """A job never waits for a second connection while it holds one, so a pool of any size serves."""

    def __init__(self, url: Target = None, schema: str | None = None, *, connections: int | None = None) -> None:
        self.url = pool.check_target(url) or os.environ.get("ITEMCF_DATABASE_URL") or None
        self.schema = schema or os.environ.get("ITEMCF_SCHEMA") or DEFAULT_SCHEMA
        if len(self.schema.encode()) > 63 or re.search(r"^pg_(?!temp_)|\$\$|[\x00-\x1f]", self.schema):
            raise ItemCFError(
                f"{self.schema!r} cannot name a schema. Use at most 63 bytes, with no $$ and no pg_ in front."
            )
        self.tables = Tables(self.schema)
        self.functions = Functions(self.schema)
        self.answers = Answers(self.tables, self.functions)
        self.writes = Writes(self.tables, self.functions)
        self.width = connections or 2
        """How many calls `map` makes at once."""
        self._pool = Pool(self.url, size=connections or pool.default_size(self.url), patience=None)
        self._spare = Pool(self.url, size=1, patience=0)

    def fetch(self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[Any]:
        """Run one statement. It is sent again if the connection was dead, so it must be safe to repeat."""
        try:
            return self._fetch(statement, parameters)
        except ConnectionLost:
            return self._fetch(statement, parameters)

    def fetch_once(self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any]) -> Sequence[Any]:
        """For a statement that must not be repeated. It is sent on a connection that has just answered."""
        with self.session() as session:
            return session.execute(statement, parameters).all()

    @contextmanager
    def session(self) -> Iterator[Session]:
        self.fetch(PING)  # so that the job gets a live connection
        with self._borrow() as connection:
            yield Session(connection, self.tables)

    @contextmanager
    def transaction(self, isolation: str = "READ COMMITTED") -> Iterator[Session]:
        with self.session() as session, session.transaction(isolation):
            yield session

    @contextmanager
    def own_session(self) -> Iterator[Session]:
        """A new connection outside the pool, which ends with the block."""
        with closing(Pool(self.url, size=1, patience=0)) as single, single.borrow() as connection:
            yield Session(connection, self.tables)

    def keeps_sessions(self, session: Session) -> bool:
        if not session.is_proxied():
            return True
        with self.own_session() as other:
            return poolers.keeps_sessions(session.driver, other.driver)

    def map(self, function: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
        """Results in order, from up to `width` calls at once."""
        if self.width == 1:
            yield from map(function, parts)
            return
        threads = ThreadPoolExecutor(self.width)
        try:
            yield from threads.map(function, parts)
        finally:
            threads.shutdown(cancel_futures=True)

    def share_out(self, session: Session, function: Callable[[Session, T], R], parts: Sequence[T]) -> list[R]:
        """Results in order, from the caller's session and, if one can be had at once, from a second."""
        idle: SimpleQueue[Session] = SimpleQueue()
        idle.put(session)

        def call(part: T) -> R:
            taken = idle.get()
            try:
                return function(taken, part)
            finally:
                idle.put(taken)

        with ExitStack() as stack:
            if len(parts) > 1 and self.width > 1:
                with suppress(ConnectionLost, exc.TimeoutError):
                    idle.put(stack.enter_context(self._spare_session()))
            return list(self.map(call, parts))

    def close(self) -> None:
        self._pool.close()
        self._spare.close()

    def _fetch(self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any] | None) -> Sequence[Any]:
        with self._borrow() as connection:
            return connection.execute(statement, parameters).all()

    def _borrow(self) -> AbstractContextManager[sqlalchemy.Connection]:
        return self._pool.borrow()

    @contextmanager
    def _spare_session(self) -> Iterator[Session]:
        with self._spare.borrow() as connection:
            connection.execute(PING)
            yield Session(connection, self.tables)


class PinnedDatabase(Database):
    """Does all of its work on one session."""

    def __init__(self, session: Session, schema: str) -> None:
        super().__init__(schema=schema, connections=1)
        self._connection = session.connection

    def _borrow(self) -> AbstractContextManager[sqlalchemy.Connection]:
        return nullcontext(self._connection)
