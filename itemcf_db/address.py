"""Opens one connection to an address, and explains a failure without showing the password."""

import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import URL

from itemcf_db.errors import ConnectionLost, ItemCFError

Connection = psycopg.Connection[Any]
EXAMPLE = "postgresql://user:password@host:5432/database"
NO_ROOM = "too many c|connection slots|no more connections"


def parse_url(url: str | URL) -> dict[str, Any]:
    """libpq's parameters."""
    if isinstance(url, URL):
        return url.translate_connect_args(username="user", database="dbname") | dict(url.query)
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
        "with any @ / ? or % in the password written as %40 %2F %3F or %25. "
        "A schema's name goes in --schema or schema=."
    )


def connect(parameters: dict[str, Any]) -> Connection:
    defaults: dict[str, Any] = {"connect_timeout": 10, "fallback_application_name": "itemcf"}
    try:
        return psycopg.connect(make_conninfo(**defaults | parameters), client_encoding="utf8")
    except psycopg.Error as error:
        reason = str(error).splitlines()[0]
    if password := parameters.get("password"):
        reason = re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", "***", reason)
    raise refusal(reason)


def refusal(reason: str) -> ConnectionLost:
    if re.search(NO_ROOM, reason):
        way_out = "Its limit on connections is reached. Close some, or raise the limit."
    else:
        way_out = (
            "Check that the server is running and that --url or ITEMCF_DATABASE_URL is right, "
            "or give neither to use the private server."
        )
    return ConnectionLost(f"Cannot connect to PostgreSQL: {reason}. {way_out}")
