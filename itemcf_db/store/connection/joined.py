"""Runs statements inside the caller's own SQLAlchemy transaction."""

import json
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
NO_CURSOR: Any = {"stream_results": False, "yield_per": None}


class JoinedChannel(Channel):
    """It never commits, and an error of ours leaves the transaction usable."""

    def __init__(self, schema: str, theirs: Joinable) -> None:
        is_session = hasattr(theirs, "autoflush") and not hasattr(theirs, "aclose")  # without importing the ORM
        if not is_session and not isinstance(theirs, sqlalchemy.Connection):
            raise ItemCFError(
                f"`using` takes an SQLAlchemy Session or Connection, not a {type(theirs).__name__}. "
                "An async one goes with AsyncRecommender."
            )
        super().__init__(schema)
        self._theirs = theirs

    def fetch(self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[Any]:
        connection = self._connection()
        with failures.refusing_broken_text():  # now, since it would leave pg8000 with half a message sent
            json.dumps(parameters, default=str, ensure_ascii=False).encode()
        try:
            with _savepoint(connection):
                return connection.execute(statement, parameters, execution_options=NO_CURSOR).all()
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
            try:
                connection = self._theirs.connection()
            except exc.UnboundExecutionError:
                raise ItemCFError(
                    'This session has no engine of its own. Pass session.connection({"mapper": SomeModel}).'
                ) from None
        if connection.dialect.name != "postgresql":
            raise ItemCFError(f"This connection is to {connection.dialect.name}. Pass one to PostgreSQL.")
        return connection


@contextmanager
def _savepoint(connection: sqlalchemy.Connection) -> Iterator[None]:
    if getattr(connection.connection.dbapi_connection, "autocommit", False):
        yield
        return
    _command(connection, "SAVEPOINT itemcf")
    try:
        yield
    except Exception:
        if not connection.invalidated:
            _command(connection, "ROLLBACK TO itemcf")
            _command(connection, "RELEASE itemcf")
        raise
    _command(connection, "RELEASE itemcf")


def _command(connection: sqlalchemy.Connection, text: str) -> None:
    """`begin_nested` costs as much as a prediction, and a raw cursor would hide a cancelled call from SQLAlchemy."""
    connection.exec_driver_sql(text, execution_options=NO_CURSOR)
