"""Connects to wherever a caller's SQLAlchemy engine leads, without using or altering the engine's own connections."""

from contextlib import closing
from typing import Any, cast

from sqlalchemy import Engine, QueuePool

from itemcf_db import address
from itemcf_db.address import Connection
from itemcf_db.errors import ItemCFError

WHO_AND_WHERE = "SELECT current_user::text, current_database()::text, extract(epoch FROM pg_postmaster_start_time())"


def connection_cap(engine: Engine) -> int | None:
    """The size of the engine's pool, where it has one."""
    return (engine.pool.size() or None) if isinstance(engine.pool, QueuePool) else None


def connect(engine: Engine) -> Connection:
    theirs = open_with_its_driver(engine)
    if engine.driver == "psycopg":
        return cast(Connection, theirs)
    with closing(theirs):
        ours = address.connect(_parameters(engine, theirs))
        if _identity(ours) == _identity(theirs):
            return ours
    ours.close()
    raise ItemCFError(
        f"This {engine.driver} engine reaches another database or role than its URL names, which psycopg cannot "
        "follow. Pass a full URL, or an engine made with postgresql+psycopg://."
    )


def open_with_its_driver(engine: Engine) -> Any:
    """A copy of the engine's pool has its `connect_args`, `creator` and event hooks."""
    try:
        lent = engine.pool.recreate().connect()
    except (engine.dialect.loaded_dbapi.Error, OSError) as error:
        raise address.refusal(str(error).splitlines()[0]) from None
    connection = lent.dbapi_connection
    lent.detach()
    return connection


def _parameters(engine: Engine, theirs: Any) -> dict[str, Any]:
    if engine.driver == "psycopg2":  # it is libpq too, and says what it used
        used = theirs.info.dsn_parameters | {"password": theirs.info.password}
        return {name: value for name, value in used.items() if value}
    return address.parse_url(engine.url)


def _identity(connection: Any) -> tuple[Any, ...]:
    cursor = connection.cursor()
    cursor.execute(WHO_AND_WHERE)
    return tuple(cursor.fetchone())
