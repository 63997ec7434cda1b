"""Makes, upgrades and drops a schema, through Alembic."""

import threading
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.runtime.environment import EnvironmentContext
from psycopg import errors, sql
from sqlalchemy import update
from sqlalchemy.schema import DropTable

from itemcf_db.errors import TableBusy
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.schema import changing, definitions, shape
from itemcf_db.store.schema.shape import Shape
from itemcf_db.tables import VERSION_TABLE

SQL = sql_files.beside(__file__)
_ALEMBIC_LOCK = threading.Lock()  # Alembic keeps its context in module globals


def install(database: Database, wanted: Shape) -> Shape:
    """Make the schema unless it is there, and return the shape that it has."""
    found = shape.inspect(database)
    if found is None:
        changing.change(database, lambda session: _upgrade(session, **vars(wanted)))
    elif found.guessed and not wanted.guessed:
        changing.change(database, lambda session: _settle(session, found, wanted))
    return shape.inspect(database) or wanted


def upgrade(database: Database) -> None:
    changing.change(database, definitions.index_titles)  # it may take a while, so not while answers have to wait
    changing.change(database, _upgrade)
    with suppress(TableBusy):  # left behind, they do no harm
        changing.change(database, definitions.drop_replaced_helpers)


def declare_scale(database: Database, low: float, high: float) -> None:
    """Later writes outside the scale are refused, and the next refresh builds in full."""

    def alter(session: Session) -> None:
        session.run(SQL["declare_scale"], low=sql.Literal(low), high=sql.Literal(high))

    changing.change(database, alter)


def drop(database: Database) -> list[str]:
    """Remove our objects. Returns the users' own relations in the schema, which keep it in being."""

    def remove(session: Session) -> None:
        _downgrade(session)
        session.execute(DropTable(session.tables.version))

    changing.change(database, remove)
    with database.session() as session:
        if database.schema != "public":
            with suppress(errors.DependentObjectsStillExist, errors.InsufficientPrivilege):
                session.run(SQL["drop_schema"])
        return [name for (name,) in session.run(SQL["users_relations"], database.schema)]


def run_revisions(context: EnvironmentContext, session: Session) -> None:
    """What migrations/env.py does: the revisions that Alembic was asked for, and then sql/ again."""
    if not session.one(SQL["schema_exists"], session.schema):
        session.run(SQL["create_schema"])
    session.run(SQL["enter_schema"], session.schema)
    context.configure(connection=session.connection, version_table=VERSION_TABLE, version_table_schema=session.schema)
    migration = context.get_context()
    start = migration.get_current_revision()
    shape.refuse_newer(session.schema, start)
    context.run_migrations()
    if migration.get_current_revision() == shape.head() != start:
        definitions.apply(session)


def _upgrade(session: Session, **options: Any) -> None:
    with _ALEMBIC_LOCK:
        command.upgrade(_config(session, options), shape.head())


def _downgrade(session: Session) -> None:
    definitions.remove(session)
    with _ALEMBIC_LOCK:
        command.downgrade(_config(session, {}), "base")


def _config(session: Session, options: dict[str, Any]) -> Config:
    config = Config(attributes={"session": session, **options})
    config.set_main_option("script_location", str(files("itemcf_db.migrations")).replace("%", "%%"))
    return config


def _settle(session: Session, guess: Shape, wanted: Shape) -> None:
    """Give a schema that holds only items its real id types."""
    if guess.item_type != wanted.item_type:
        wanted = replace(wanted, item_type="text")  # the one type that holds both the items' ids and the ratings'
    settled_meanwhile = shape.read(session) != guess
    if settled_meanwhile or guess.id_types == wanted.id_types:
        session.execute(update(session.tables.setup).values(guessed=False))
        return
    session.run(SQL["set_items_aside"])
    _downgrade(session)
    _upgrade(session, **vars(wanted))
    session.run(SQL["put_items_back"])
