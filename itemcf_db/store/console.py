"""The user's own SQL."""

import os
import shutil
from typing import NoReturn

from psycopg.conninfo import make_conninfo
from psycopg.types.numeric import FloatLoader

from itemcf_db.store import address, programs
from itemcf_db.store.database import Database, Row
from itemcf_db.store.private_server import PrivateServer


def run_query(database: Database, query: str) -> tuple[list[str], list[Row], str]:
    """The last statement's column names, rows and status."""
    with database.session() as session:
        session.connection.adapters.register_loader("numeric", FloatLoader)
        cursor = session.run(query.encode())
        while cursor.nextset():
            pass
        names = [column.name for column in cursor.description or ()]
        return names, cursor.fetchall() if names else [], cursor.statusmessage or ""


def become_psql(database: Database) -> NoReturn:
    database.connect().close()  # starts the private server, or explains what is wrong
    parameters = address.parse_url(str(database.url or PrivateServer().url))
    # Every user of the machine can read a command line, so the password goes by the environment.
    secret = {"PGPASSWORD": parameters.pop("password")} if "password" in parameters else {}
    psql = shutil.which("psql") or str(programs.find() / "psql")
    os.execve(psql, [psql, make_conninfo(**parameters)], os.environ | secret)
