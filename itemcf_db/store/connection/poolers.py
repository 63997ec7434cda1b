"""Tells what stands between us and the server."""

from itemcf_db.address import Connection


def is_proxied(connection: Connection) -> bool:
    """A pooler or a proxy greets its clients with a process id of its own invention."""
    return _backend(connection) != connection.info.backend_pid


def keeps_sessions(connection: Connection, other: Connection) -> bool:
    """Whether a client has one server process to itself. A transaction pooler shares them out, or rotates them."""
    first, second = _backend(connection), _backend(connection)
    lent_to_other = _backend(other)
    return first == second == _backend(connection) and lent_to_other != first


def _backend(connection: Connection) -> int:
    return int(connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0])
