"""A throwaway copy of the schema, for evaluation.

It is made in the connection's own temporary schema. So it needs no right to create schemas, nobody else
can see it, and PostgreSQL removes it when the connection ends, however that happens.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg

from itemcf_db.errors import ItemCFError
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database, PinnedDatabase
from itemcf_db.store.schema import migrate
from itemcf_db.store.schema.shape import Shape

SQL = sql_files.beside(__file__)


@contextmanager
def scratch_schema(database: Database, shape: Shape) -> Iterator[Database]:
    with database.own_session() as session:
        if not database.keeps_sessions(session):
            raise ItemCFError(
                "Evaluation keeps state on its connection, and this URL leads to a pooler, such as PgBouncer, in "
                "transaction mode. Point --url at PostgreSQL itself, or at a pooler in session mode."
            )
        try:
            session.lift_timeouts()
            session.run(SQL["prepare_session"])
            scratch = PinnedDatabase(session, session.one(SQL["temporary_schema"]))
            migrate.install(scratch, shape)
            yield scratch
        finally:
            with suppress(psycopg.Error):
                session.run(SQL["clear_up"])
