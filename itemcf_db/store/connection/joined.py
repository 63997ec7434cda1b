"""Runs statements inside the caller's own SQLAlchemy transaction."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

import sqlalchemy
from sqlalchemy import exc

from itemcf_db.errors import ItemCFError
from itemcf_db.store.connection import failures
from itemcf_db.store.connection.channel import Channel

if TYPE_CHECKING:
    from sqlalchemy.orm import Session, scoped_session

Joinable: TypeAlias = "sqlalchemy.Connection | Session | scoped_session[Any]"

# A serialisation failure, a deadlock or a transaction that had failed before. The caller's own handling must see them.
OF_THE_TRANSACTION = ("40", "25P02")


class JoinedChannel(Channel):
    """It never commits, and an error of ours leaves the transaction usable."""

    def __init__(self, schema: str, theirs: Joinable) -> None:
        is_session = hasattr(theirs, "autoflush") and not hasattr(theirs, "aclose")
        if not is_session and not isinstance(theirs, sqlalchemy.Connection):
            raise ItemCFError(
                f"`using` takes an SQLAlchemy Session or Connection, not a {type(theirs).__name__}. "
                "An async one goes with AsyncRecommender."
            )
        super().__init__(schema)
        self._theirs = theirs

    def fetch(self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[Any]:
        connection = self._connection()
        try:
            with failures.refusing_broken_text(), _savepoint(connection):
                return connection.execute(statement, parameters).all()
        except exc.DBAPIError as error:
            if connection.invalidated or (failures.report(error).sqlstate or "").startswith(OF_THE_TRANSACTION):
                raise
            raise failures.explain(error) from error

    def _connection(self) -> sqlalchemy.Connection:
        if isinstance(self._theirs, sqlalchemy.Connection):
            connection = self._theirs
        else:
            if self._theirs.autoflush:  # as before any query, so that a new order in a followed table counts
                self._theirs.flush()
            connection = self._theirs.connection()
        if connection.dialect.name != "postgresql":
            raise ItemCFError(f"This connection is to {connection.dialect.name}. Pass one to PostgreSQL.")
        return connection


@contextmanager
def _savepoint(connection: sqlalchemy.Connection) -> Iterator[None]:
    """In plain SQL, since `begin_nested` costs as much as a prediction."""
    if getattr(connection.connection.dbapi_connection, "autocommit", False):
        yield
        return
    connection.exec_driver_sql("SAVEPOINT itemcf")
    try:
        yield
    except Exception:
        if not connection.invalidated:
            connection.exec_driver_sql("ROLLBACK TO itemcf")
            connection.exec_driver_sql("RELEASE itemcf")
        raise
    connection.exec_driver_sql("RELEASE itemcf")
