"""Opens one connection, and explains a failure without showing the password."""

import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from itemcf_db.errors import ConnectionLost, ItemCFError

Connection = psycopg.Connection[Any]
EXAMPLE = "postgresql://user:password@host:5432/database"


def parse_url(url: str) -> dict[str, Any]:
    url = re.sub(r"^postgres(ql)?(\+\w+)?://", "postgresql://", url.strip())
    # libpq would read part of such a password as the host, and then print it.
    unescaped = re.match(r"postgresql://([^/@?]*:[^=]*[@/?][^=]*|[^/]*@[^/?]*)@", url)
    try:
        if not unescaped:
            return conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        pass  # its message quotes the URL
    raise ItemCFError(
        f"The database URL cannot be read. It should look like {EXAMPLE}, "
        "with any @ / ? or % in the password written as %40 %2F %3F or %25."
    )


def connect(parameters: dict[str, Any]) -> Connection:
    defaults: dict[str, Any] = {"connect_timeout": 10, "fallback_application_name": "itemcf"}
    try:
        return psycopg.connect(make_conninfo(**defaults | parameters), client_encoding="utf8")
    except psycopg.Error as error:
        reason = str(error).splitlines()[0]
    if password := parameters.get("password"):
        reason = re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", "***", reason)
    raise ConnectionLost(
        f"Cannot connect to PostgreSQL: {reason}. Check that the server is running and that --url or "
        "ITEMCF_DATABASE_URL is right, or give neither to use the private server."
    )


def is_pooled(connection: Connection) -> bool:
    """A pooler such as PgBouncer greets its clients with a process id of its own invention."""
    (backend,) = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0]
    return bool(backend != connection.info.backend_pid)
