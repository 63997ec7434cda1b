"""A way to run one schema's statements, which is all that answers and single writes need."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any, TypeVar

import sqlalchemy

from itemcf_db.errors import ConnectionLost, ItemCFError
from itemcf_db.functions import Functions
from itemcf_db.statements.answers import Answers
from itemcf_db.statements.writes import Writes
from itemcf_db.store.connection.pool import Pool
from itemcf_db.tables import Tables

T = TypeVar("T")
R = TypeVar("R")

DEFAULT_SCHEMA = "itemcf"
PING = sqlalchemy.select(sqlalchemy.true())


class Channel(ABC):
    width = 1
    """How many calls `map` makes at once."""

    def __init__(self, schema: str | None) -> None:
        self.schema = schema or os.environ.get("ITEMCF_SCHEMA") or DEFAULT_SCHEMA
        self.tables, self.functions, self.answers, self.writes = _objects_of(self.schema)

    @abstractmethod
    def fetch(self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[Any]:
        """Run one statement, which must be safe to repeat."""

    def fetch_once(self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any]) -> Sequence[Any]:
        """For a statement that must not be repeated."""
        return self.fetch(statement, parameters)

    def map(self, function: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
        return map(function, parts)


class PooledChannel(Channel):
    """Each statement commits by itself, and a connection that has died in the pool fails none."""

    def __init__(self, schema: str | None, pool: Pool) -> None:
        super().__init__(schema)
        self._pool = pool

    def fetch(self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[Any]:
        try:
            return self._fetch(statement, parameters)
        except ConnectionLost:
            return self._fetch(statement, parameters)

    def fetch_once(self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any]) -> Sequence[Any]:
        self.fetch(PING)
        return self._fetch(statement, parameters)

    def close(self) -> None:
        self._pool.close()

    def _fetch(self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any] | None) -> Sequence[Any]:
        with self._borrow() as connection:
            return connection.execute(statement, parameters).all()

    def _borrow(self) -> AbstractContextManager[sqlalchemy.Connection]:
        return self._pool.borrow()


@lru_cache
def _objects_of(schema: str) -> tuple[Tables, Functions, Answers, Writes]:
    if len(schema.encode()) > 63 or re.search(r"^pg_(?!temp_)|\$\$|[\x00-\x1f]", schema):
        raise ItemCFError(f"{schema!r} cannot name a schema. Use at most 63 bytes, with no $$ and no pg_ in front.")
    tables, functions = Tables(schema), Functions(schema)
    return tables, functions, Answers(tables, functions), Writes(tables, functions)
