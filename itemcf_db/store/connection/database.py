"""The way to one schema for jobs, which need sessions and transactions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from functools import lru_cache
from queue import SimpleQueue
from typing import Any, TypeVar, cast

import sqlalchemy
from sqlalchemy import exc

from itemcf_db.address import Connection
from itemcf_db.errors import ConnectionLost
from itemcf_db.store.connection import pool, poolers
from itemcf_db.store.connection.channel import PING, PooledChannel
from itemcf_db.store.connection.pool import Target, open_pool
from itemcf_db.store.connection.session import Session

T = TypeVar("T")
R = TypeVar("R")


class Database(PooledChannel):
    """A job never waits for a second connection while it holds one, so a pool of any size serves."""

    def __init__(self, url: Target = None, schema: str | None = None, *, connections: int | None = None) -> None:
        self.url = pool.resolve_target(url)
        super().__init__(schema, open_pool(self.url, size=connections or pool.default_size(self.url), patience=None))
        self.width = connections or 2
        self._spare = open_pool(self.url, size=1, patience=0)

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
        with closing(open_pool(self.url, size=1, patience=0)) as single, single.borrow() as connection:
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
        super().close()
        self._spare.close()

    def _fetch(self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any] | None) -> Sequence[Any]:
        """Our own driver needs no value converted, and SQLAlchemy's way to it would add a quarter to a prediction."""
        compiled = _compiled(statement)
        with self._borrow() as connection:
            driver = cast(Connection, connection.connection.driver_connection)
            return driver.execute(compiled.string, compiled.construct_params(parameters)).fetchall()

    @contextmanager
    def _spare_session(self) -> Iterator[Session]:
        with self._spare.borrow() as connection:
            connection.execute(PING)
            yield Session(connection, self.tables)


@lru_cache(maxsize=1000)
def _compiled(statement: sqlalchemy.ClauseElement) -> sqlalchemy.Compiled:
    return statement.compile(dialect=sqlalchemy.make_url(pool.OUR_DRIVER).get_dialect()())


class PinnedDatabase(Database):
    """Does all of its work on one session."""

    def __init__(self, session: Session, schema: str) -> None:
        super().__init__(schema=schema, connections=1)
        self._connection = session.connection

    def _borrow(self) -> AbstractContextManager[sqlalchemy.Connection]:
        return nullcontext(self._connection)
