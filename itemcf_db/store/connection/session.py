"""One connection, borrowed for the length of a job."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, cast

import psycopg
import sqlalchemy
from psycopg import sql
from psycopg.pq import TransactionStatus

from itemcf_db.address import Connection
from itemcf_db.errors import ItemCFError
from itemcf_db.store.connection import poolers, sql_files
from itemcf_db.tables import Tables

SQL = sql_files.beside(__file__)
Row = tuple[Any, ...]


@contextmanager
def abandoning(connection: sqlalchemy.Connection) -> Iterator[None]:
    """Ctrl-C may come in mid-statement, when not even a rollback can be sent. So the connection is closed."""
    try:
        yield
    except KeyboardInterrupt:
        connection.invalidate()
        raise


class Session:
    """It is in autocommit, outside `transaction`."""

    def __init__(self, connection: sqlalchemy.Connection, tables: Tables) -> None:
        self.connection = connection
        self.driver = cast(Connection, connection.connection.driver_connection)
        self.tables = tables
        self.schema = str(tables.metadata.schema)

    def execute(
        self, statement: sqlalchemy.Executable, parameters: Mapping[str, Any] | None = None
    ) -> "sqlalchemy.CursorResult[*tuple[Any, ...]]":
        return self.connection.execute(statement, parameters)

    def run(self, template: str, *parameters: Any, **parts: sql.Composable) -> psycopg.RawCursor[Row]:
        """Run SQL text. It binds $1, $2, ..., names our schema as {schema}, and takes each of `parts` as {name}."""
        cursor = psycopg.RawCursor(self.driver)
        return cursor.execute(self.compose(template, **parts), parameters or None, prepare=False)

    def run_binary(self, template: str, *parameters: Any, **parts: sql.Composable) -> psycopg.RawCursor[Row]:
        """As `run`, for a single statement, with the results in binary."""
        cursor = psycopg.RawCursor(self.driver)
        return cursor.execute(self.compose(template, **parts), parameters, prepare=False, binary=True)

    def one(self, template: str, *parameters: Any, **parts: sql.Composable) -> Any:
        """The first value of the first row, or None."""
        row = self.run(template, *parameters, **parts).fetchone()
        return row[0] if row else None

    def copy(self, template: str, **parts: sql.Composable) -> AbstractContextManager[psycopg.Copy]:
        return self.driver.cursor().copy(self.compose(template, **parts))

    def compose(self, template: str, **parts: sql.Composable) -> sql.Composed:
        return sql.SQL(template).format(schema=sql.Identifier(self.schema), **parts)

    def name_of(self, table: sqlalchemy.Table) -> str:
        """The quoted, qualified name, as a regclass is given."""
        return sql.Identifier(self.schema, table.name).as_string()

    @contextmanager
    def transaction(self, isolation: str = "READ COMMITTED") -> Iterator[sqlalchemy.Transaction]:
        """A transaction with no timeouts or, inside one, a savepoint."""
        if not self.driver.autocommit:
            with self.connection.begin_nested() as savepoint, abandoning(self.connection):
                yield savepoint
            return
        self.connection.commit()  # SQLAlchemy's own record of one; the server has none
        self.connection.execution_options(isolation_level=isolation)
        try:
            with self.connection.begin() as transaction, abandoning(self.connection):
                self.run(SQL["settings_for_jobs"], True)
                yield transaction
        finally:
            if self.driver.info.transaction_status == TransactionStatus.IDLE:
                self.connection.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def glance(self) -> Iterator[None]:
        """A read whose locks and settings end with it, so that a TRUNCATE need not wait for the whole job."""
        with self.transaction() as reading:
            yield
            reading.rollback()

    def lift_timeouts(self) -> None:
        """For the rest of the connection's life, so only for one that is not going back to the pool."""
        self.run(SQL["settings_for_jobs"], False)

    def is_proxied(self) -> bool:
        return poolers.is_proxied(self.driver)

    def is_read_only(self) -> bool:
        return bool(self.one(SQL["is_read_only"]))

    def refuse_if_read_only(self) -> None:
        if self.is_read_only():
            raise ItemCFError("This connection is read-only. This job writes, so point it at the primary server.")

    def limit_lock_waits(self, seconds: float) -> None:
        """While we wait for a table's lock, the application queues behind us."""
        self.run(SQL["limit_lock_waits"], f"{seconds * 1000:.0f}ms")

    def lock(self, purpose: str) -> None:
        """Wait until no other transaction is doing this to the schema."""
        self.run(SQL["advisory_lock"], f"itemcf {purpose} {self.schema}")
