"""Gets a schema ready: makes it, upgrades it, or says why it cannot be used."""

import logging

from itemcf_db.errors import ItemCFError, TableBusy
from itemcf_db.ids import IdType
from itemcf_db.jobs import sync
from itemcf_db.store import schema
from itemcf_db.store.connection.database import Database
from itemcf_db.store.schema import shape as shapes
from itemcf_db.store.schema.shape import Shape

log = logging.getLogger("itemcf_db")


def for_answers(database: Database) -> Shape | None:
    """Answers come from a schema of any revision, so that clients can be upgraded in any order."""
    try:
        return _upgraded(database)
    except TableBusy:
        log.warning("Schema %r was too busy to upgrade. The next job will try again.", database.schema)
        return shapes.inspect(database)


def for_jobs(database: Database) -> Shape | None:
    shape = _upgraded(database)
    if shape:
        shapes.refuse_outdated(database.schema, shape)
        shapes.refuse_newer(database.schema, shape.revision)
    return shape


def init(
    database: Database, *, user_type: IdType | None, item_type: IdType | None, scale: tuple[float, float] | None
) -> None:
    for_jobs(database)
    shape = schema.migrate.install(database, Shape(user_type or "bigint", item_type or "bigint", scale))
    for name, asked, found in (("user_type", user_type, shape.user_type), ("item_type", item_type, shape.item_type)):
        if asked not in (None, found):
            raise ItemCFError(
                f"Schema {database.schema!r} was made with {name} {found}, which cannot change. "
                "Use another --schema, or export the ratings and drop this one."
            )
    if scale not in (None, shape.scale):
        if shape.counts_events:
            raise ItemCFError(f"Schema {database.schema!r} counts events, which have no scale. Use another --schema.")
        schema.migrate.declare_scale(database, *scale)
        sync.before_run(database, in_full=True)  # what makes a followed row usable has changed


def drop(database: Database) -> list[str]:
    return schema.migrate.drop(database) if for_jobs(database) else []


def _upgraded(database: Database) -> Shape | None:
    shape = shapes.inspect(database)
    if shape is None or not shape.is_outdated:
        return shape
    with database.session() as session:
        if session.is_read_only() or not shapes.is_owner(session):
            return shape
    schema.migrate.upgrade(database)
    sync.after_upgrade(database)
    return shapes.inspect(database)
