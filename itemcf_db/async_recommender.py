"""The answers and single writes for asyncio. Each is `Client`'s own method, run by SQLAlchemy's greenlet bridge."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar
from weakref import WeakKeyDictionary

from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession, async_scoped_session
from sqlalchemy.util import greenlet_spawn

from itemcf_db.client import Client
from itemcf_db.errors import ItemCFError
from itemcf_db.statements.public import SqlObjects
from itemcf_db.store.connection.async_pool import AsyncTarget, open_pool
from itemcf_db.store.connection.channel import PooledChannel
from itemcf_db.store.connection.joined import Joinable

P = ParamSpec("P")
R = TypeVar("R")
# Calls in one transaction take turns, or the failure of one would roll back the write of another.
_TURNS: WeakKeyDictionary[Any, asyncio.Lock] = WeakKeyDictionary()


def _awaitable(
    method: Callable[Concatenate[Client, P], R],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, R]]:
    @wraps(method)
    async def call(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> R:
        async with self._turn:
            return await greenlet_spawn(partial(method, self._client, *args, **kwargs))

    return call


class AsyncClient:
    def __init__(self, client: Client, turn: AbstractAsyncContextManager[None]) -> None:
        self._client = client
        self._turn = turn

    @property
    def schema(self) -> str:
        return self._client.schema

    @property
    def sql(self) -> SqlObjects:
        return self._client.sql

    def using(self, session: AsyncSession | async_scoped_session[Any] | AsyncConnection) -> "AsyncClient":
        """The same methods, inside the transaction of an AsyncSession or an AsyncConnection."""
        current = session() if isinstance(session, async_scoped_session) else session
        if isinstance(current, AsyncSession):
            return self._joining(current.sync_session)
        if isinstance(current, AsyncConnection) and current.sync_connection:
            return self._joining(current.sync_connection)
        raise ItemCFError(
            f"`using` takes an AsyncSession or an open AsyncConnection, not this {type(session).__name__}. "
            "One that is not async goes with Recommender."
        )

    def _joining(self, theirs: Joinable) -> "AsyncClient":
        return AsyncClient(self._client.using(theirs), _TURNS.setdefault(theirs, asyncio.Lock()))

    predict = _awaitable(Client.predict)
    predict_many = _awaitable(Client.predict_many)
    recommend = _awaitable(Client.recommend)
    recommend_many = _awaitable(Client.recommend_many)
    recommend_for = _awaitable(Client.recommend_for)
    bought_together = _awaitable(Client.bought_together)
    trending = _awaitable(Client.trending)
    similar_items = _awaitable(Client.similar_items)
    audience = _awaitable(Client.audience)
    find_items = _awaitable(Client.find_items)
    clusters = _awaitable(Client.clusters)
    tags = _awaitable(Client.tags)
    explain_prediction = _awaitable(Client.explain_prediction)
    explain_recommendation = _awaitable(Client.explain_recommendation)
    rate = _awaitable(Client.rate)
    record = _awaitable(Client.record)
    unrate = _awaitable(Client.unrate)
    forget_user = _awaitable(Client.forget_user)


class AsyncRecommender(AsyncClient):
    """Takes what `Recommender` takes, but an async engine in place of a plain one. It serves one event loop."""

    def __init__(self, url: AsyncTarget = None, schema: str | None = None) -> None:
        self._channel = PooledChannel(schema, open_pool(url))
        super().__init__(Client(self._channel), nullcontext())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await greenlet_spawn(self._channel.close)
