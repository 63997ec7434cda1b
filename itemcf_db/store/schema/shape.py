"""What a schema is: its id types, its declared scale and its revision."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from sqlalchemy import select

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import IdType
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session

SQL = sql_files.beside(__file__)


@dataclass(frozen=True)
class Shape:
    user_type: IdType = "bigint"
    item_type: IdType = "bigint"
    scale: tuple[float, float] | None = None
    guessed: bool = False
    """Made by `load-items`, so the first ratings may still choose the id types."""
    revision: str | None = None
    counts_events: bool = False
    """The ratings are counted from the events."""

    @property
    def id_types(self) -> dict[str, IdType]:
        return {"user": self.user_type, "item": self.item_type}

    @property
    def is_outdated(self) -> bool:
        return self.revision in revisions()[:-1]


@cache
def revisions() -> list[str]:
    """From the file names, since importing Alembic would slow every command."""
    folder = files("itemcf_db.migrations") / "versions"
    return sorted(path.name.split("_")[0] for path in folder.iterdir() if path.name[0].isdigit())


def head() -> str:
    return revisions()[-1]


def inspect(database: Database) -> Shape | None:
    """None if there is no recommender in the schema."""
    with database.session() as session:
        return read(session)


def read(session: Session) -> Shape | None:
    revision = read_revision(session)
    if revision is None:
        return None
    with session.glance():
        user_type, item_type, low, high, guessed, counts_events = session.run(SQL["shape"]).fetchall()[0]
    return Shape(user_type, item_type, None if low is None else (low, high), guessed, revision, counts_events)


def read_revision(session: Session) -> str | None:
    version = session.tables.version
    if not session.one(SQL["exists"], session.name_of(version)):
        return None
    return session.execute(select(version.c.version_num)).scalar()


def refuse_outdated(schema: str, shape: Shape) -> None:
    if shape.is_outdated:
        raise ItemCFError(
            f"Schema {schema!r} is at revision {shape.revision}, and only its owner can upgrade it to {head()}. "
            "It still gives answers. Run `itemcf status` once as the owner, on the primary server."
        )


def refuse_newer(schema: str, revision: str | None) -> None:
    if revision is not None and revision not in revisions():
        raise ItemCFError(
            f"Schema {schema!r} is at revision {revision}, which is newer than this itemcf_db knows ({head()}). "
            "It still gives answers, but this job needs the newer version. Upgrade the itemcf_db package."
        )


def owner(session: Session) -> str | None:
    """The role that owns our objects, once they exist."""
    name: str | None = session.one(SQL["owner"], session.name_of(session.tables.version))
    return name


def is_owner(session: Session) -> bool:
    found = session.run(SQL["owner"], session.name_of(session.tables.version)).fetchone()
    return bool(found and found[1])


def refuse_all_but_the_owner(session: Session, deed: str) -> None:
    if not is_owner(session) and (name := owner(session)):
        raise ItemCFError(f"Only the owner of schema {session.schema!r} can {deed}. Connect as {name!r}.")
