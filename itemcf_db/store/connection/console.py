"""The user's own SQL."""

import logging
import os
import shutil
from typing import NoReturn

from psycopg import ProgrammingError, sql
from psycopg.conninfo import make_conninfo
from psycopg.pq import TransactionStatus
from psycopg.types.string import TextLoader

from itemcf_db import address, server
from itemcf_db.errors import ItemCFError
from itemcf_db.store.connection.channel import PING
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Row

log = logging.getLogger("itemcf_db")


def run_query(database: Database, query: str) -> tuple[list[str], list[Row], str]:
    """The last statement's column names, rows and status."""
    with database.own_session() as session:
        session.driver.adapters.register_loader("bytea", TextLoader)
        session.driver.add_notice_handler(lambda notice: log.warning("%s: %s", notice.severity, notice.message_primary))
        try:
            cursor = session.run("{query}", query=sql.SQL(query))
        except ProgrammingError:
            if session.driver.info.transaction_status != TransactionStatus.ACTIVE:
                raise
            session.connection.invalidate()
            raise ItemCFError(
                "COPY with STDIN or STDOUT needs psql: pipe it into `itemcf sql`, or use --csv."
            ) from None
        if session.driver.info.transaction_status != TransactionStatus.IDLE:
            raise ItemCFError("The query left its transaction open, so that was rolled back. End it with COMMIT.")
        while cursor.nextset():
            pass
        names = [column.name for column in cursor.description or ()]
        return names, cursor.fetchall() if names else [], cursor.statusmessage or ""


def become_psql(database: Database) -> NoReturn:
    database.fetch(PING)  # starts the private server, or explains what is wrong
    database.close()
    parameters = address.parse_url(str(database.url or server.private.PrivateServer().url))
    # Every user of the machine can read a command line, so the password goes by the environment.
    secret = {"PGPASSWORD": parameters.pop("password")} if "password" in parameters else {}
    psql = shutil.which("psql") or str(server.programs.find() / "psql")
    os.execve(psql, [psql, make_conninfo(**parameters)], os.environ | secret)
