"""How a schema's objects are changed while the application is using them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psycopg
from psycopg import errors
from sqlalchemy import exc

from itemcf_db.errors import ItemCFError, TableBusy
from itemcf_db.store.connection import failures, sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.schema import grants, shape

SQL = sql_files.beside(__file__)
# Seconds to wait for a lock, try by try. Autovacuum gives way only to a wait of over a second.
LOCK_WAITS = (0.1, 0.1, 0.2, 0.2, 0.4, 1.2, 1.2)
PAUSE = 0.25


def change(database: Database, action: Callable[[Session], None]) -> None:
    """Run `action` in one transaction. While we wait for a lock the application queues, so we let go and try again."""
    patiently(lambda lock_wait: _try(database, action, lock_wait))


def patiently(attempt: Callable[[float], object]) -> None:
    """Tries until it does not raise TableBusy. It is told how long it may wait for a lock."""
    for wait in LOCK_WAITS[:-1]:
        with suppress(TableBusy):
            attempt(wait)
            return
        time.sleep(PAUSE)
    attempt(LOCK_WAITS[-1])


@contextmanager
def transaction(database: Database, lock_wait: float = LOCK_WAITS[-1]) -> Iterator[Session]:
    with database.transaction() as session:
        session.lock("build")  # a build reads on two connections, and neither must queue behind us
        session.lock("follow")
        session.limit_lock_waits(lock_wait)
        try:
            if shape.read_revision(session) == "0001" and shape.is_owner(session):
                grants.close_default_access(session)
            with as_owner(session):
                yield session
        except (exc.DBAPIError, psycopg.Error) as error:
            raise _explain(session, failures.driver_error(error)) from error


@contextmanager
def as_owner(session: Session) -> Iterator[None]:
    """An administrator must not come to own what is made here: some functions run with their owner's rights."""
    role = session.one(SQL["current_role"])
    shape.refuse_all_but_the_owner(session, "change it")
    if owner := shape.owner(session):
        session.run(SQL["set_role"], owner)
    with grants.preserved(session):
        yield
    session.run(SQL["set_role"], role)


def _try(database: Database, action: Callable[[Session], None], lock_wait: float) -> None:
    with transaction(database, lock_wait) as session:
        action(session)


def _explain(session: Session, error: Exception) -> ItemCFError:
    if isinstance(error, errors.DependentObjectsStillExist):
        return ItemCFError(
            f"Nothing was dropped, because objects of yours depend on schema {session.schema!r}:\n"
            f"{error.diag.message_detail}\nDrop those first."
        )
    if isinstance(error, errors.DuplicateTable | errors.DuplicateObject):
        return ItemCFError(
            f"In schema {session.schema!r}, {error.diag.message_primary}. Choose another schema with --schema."
        )
    return failures.explain(error, lost=session.driver.closed)
