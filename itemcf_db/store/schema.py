"""Makes, upgrades and drops a schema."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, cast

import psycopg
import sqlalchemy
from psycopg import errors

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import IdType
from itemcf_db.store.address import Connection
from itemcf_db.store.database import Database, Session, explain, quote

VERSION_TABLE = "itemcf_version"
_ALEMBIC_LOCK = threading.Lock()  # Alembic keeps its context in module globals


@dataclass(frozen=True)
class Shape:
    """What is fixed when a schema is made."""

    user_type: IdType = "bigint"
    item_type: IdType = "bigint"
    scale: tuple[float, float] | None = None
    guessed: bool = False

    @property
    def id_types(self) -> dict[str, IdType]:
        return {"user": self.user_type, "item": self.item_type}


@cache
def revisions() -> list[str]:
    """From the file names, since importing Alembic would slow every command."""
    folder = files("itemcf_db.migrations") / "versions"
    return sorted(path.name.split("_")[0] for path in folder.iterdir() if path.name[0].isdigit())


def head() -> str:
    return revisions()[-1]


def inspect(database: Database) -> Shape | None:
    """The schema's shape, or None if there is none. An older schema is upgraded on the way."""
    if not database.fetch("SELECT to_regclass($1)", database.qualified(VERSION_TABLE))[0][0]:
        return None
    versions = database.fetch(f"SELECT version_num FROM itemcf.{VERSION_TABLE}")
    if not versions:
        return None
    refuse_newer(database, versions[0][0])
    if versions[0][0] != head():
        _alembic(database, "upgrade", head())
    ((user_type, item_type, low, high, guessed),) = database.fetch(
        """SELECT u.typbasetype::regtype::text, i.typbasetype::regtype::text, s.low, s.high,
                  s.guessed AND NOT EXISTS (SELECT FROM itemcf.ratings UNION ALL SELECT FROM itemcf.builds)
           FROM pg_type u, pg_type i, itemcf.setup s
           WHERE u.oid = pg_typeof(NULL::itemcf.user_key) AND i.oid = pg_typeof(NULL::itemcf.item_key)"""
    )
    return Shape(user_type, item_type, None if low is None else (low, high), guessed)


def install(database: Database, shape: Shape) -> Shape:
    """Make the schema unless it is there, and return the shape that it has."""
    found = inspect(database)
    if found is None:
        _alembic(database, "upgrade", head(), **vars(shape))
    elif found.guessed and not shape.guessed:
        _settle(database, found, shape)
    return cast(Shape, inspect(database))


def refuse_newer(database: Database, version: str | None) -> None:
    if version is not None and version not in revisions():
        raise ItemCFError(
            f"Schema {database.schema!r} is at revision {version}, which is newer than this itemcf_db knows "
            f"({head()}). Upgrade the itemcf_db package."
        )


def drop(database: Database) -> list[str]:
    """Remove our objects. Returns the users' own relations in the schema, which keep it in being."""
    _alembic(database, "downgrade", "base")
    with database.transaction() as session:
        session.run(f"DROP TABLE itemcf.{VERSION_TABLE}")
        try:
            with session.connection.transaction():
                if database.schema != "public":
                    session.run(f"DROP SCHEMA {quote(database.schema)}".encode())
        except (errors.DependentObjectsStillExist, errors.InsufficientPrivilege):
            pass
        listed = "SELECT relname FROM pg_class WHERE relnamespace = to_regnamespace($1) AND relkind ~ '[rvmp]'"
        return sorted(name for (name,) in session.run(listed, quote(database.schema)))


@contextmanager
def migration(database: Database) -> Iterator[sqlalchemy.Connection]:
    """One locked transaction, with the schema in being and on the search path."""
    with database.transaction() as session:
        session.lock("build")  # a build reads on other connections, which must not queue behind our DDL
        session.limit_lock_waits()
        if not session.one("SELECT to_regnamespace($1)", quote(database.schema)):
            session.run(f"CREATE SCHEMA {quote(database.schema)}".encode())
        session.run("SELECT set_config('search_path', $1, true)", quote(database.schema))
        engine = sqlalchemy.create_engine(
            "postgresql+psycopg://",
            creator=lambda: _Borrowed(session.connection),
            poolclass=sqlalchemy.StaticPool,
            use_native_hstore=False,
        )
        try:
            with engine.begin() as connection:
                connection.info["session"] = session
                yield connection
        except (sqlalchemy.exc.DBAPIError, psycopg.Error) as error:
            raise _migration_error(database, getattr(error, "orig", error)) from error


def apply_definitions(session: Session, only: str | None = None) -> None:
    session.run("SET LOCAL check_function_bodies = off")  # so that the order of the files does not matter
    # Some run with their owner's rights, so an administrator who applies them must not come to own them.
    role = session.one("SELECT current_setting('role')")
    session.run(
        """SELECT set_config('role', pg_get_userbyid(typowner), true) FROM pg_type
           WHERE oid = pg_typeof(NULL::itemcf.ratings)"""
    )
    for name, definition in _definitions().items():
        if only in (None, name):
            session.run(definition)
    session.run("SELECT set_config('role', $1, true)", role)


def remove_definitions(session: Session) -> None:
    """Our triggers go with their functions. Any other dependent object stops the drop."""
    names: dict[str, list[str]] = {"VIEW": [], "FUNCTION": []}
    for name, definition in _definitions().items():
        if "RETURNS trigger" in definition:
            session.run(f"DROP FUNCTION IF EXISTS itemcf.{name} CASCADE")
        else:
            names["VIEW" if "REPLACE VIEW" in definition else "FUNCTION"].append(f"itemcf.{name}")
    for kind, listed in names.items():
        session.run(f"DROP {kind} IF EXISTS {', '.join(listed)}")


def _settle(database: Database, guess: Shape, shape: Shape) -> None:
    """Give a schema that holds only items its real shape, in one transaction."""
    if guess.item_type != shape.item_type:
        shape = replace(shape, item_type="text")  # the one type that holds both the items' ids and the ratings'
    with database.transaction() as session:
        session.lock("build")
        pinned = database.pinned_to(session.connection)
        if inspect(pinned) != guess or replace(guess, guessed=False) == shape:
            session.run("UPDATE itemcf.setup SET guessed = false")
            return
        session.run("LOCK itemcf.items, itemcf.ratings")
        kept = "SELECT item_id::text, title, tags, available FROM itemcf.items"
        session.run(f"CREATE TEMP TABLE itemcf_kept ON COMMIT DROP AS {kept}")
        _alembic(pinned, "downgrade", "base")
        _alembic(pinned, "upgrade", head(), **vars(shape))
        kept = "SELECT item_id::itemcf.item_key, title, tags, available FROM pg_temp.itemcf_kept"
        session.run(f"INSERT INTO itemcf.items {kept}")


class _Borrowed:
    """Lends SQLAlchemy a connection while its transaction stays ours to end."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __getattr__(self, name: str) -> Any:
        if name in ("commit", "rollback", "close", "add_notice_handler"):
            return lambda *_: None
        return getattr(self._connection, name)

    def cursor(self) -> psycopg.ClientCursor[Any]:
        return psycopg.ClientCursor(self._connection)


def _definitions() -> dict[str, str]:
    paths = sorted(files("itemcf_db.sql").iterdir(), key=lambda path: path.name)
    return {path.name[:-4]: path.read_text("utf-8") for path in paths if path.name.endswith(".sql")}


def _alembic(database: Database, action: str, revision: str, **attributes: Any) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"database": database, "dropping": action == "downgrade", **attributes})
    config.set_main_option("script_location", str(files("itemcf_db.migrations")).replace("%", "%%"))
    with _ALEMBIC_LOCK:
        getattr(command, action)(config, revision)


def _migration_error(database: Database, error: Any) -> ItemCFError:
    if isinstance(error, errors.DependentObjectsStillExist):
        return ItemCFError(
            f"Nothing was dropped, because objects of yours depend on schema {database.schema!r}:\n"
            f"{error.diag.message_detail}\nDrop those first."
        )
    if isinstance(error, errors.DuplicateTable | errors.DuplicateObject):
        return ItemCFError(
            f"In schema {database.schema!r}, {error.diag.message_primary}. Choose another schema with --schema."
        )
    return explain(error)
