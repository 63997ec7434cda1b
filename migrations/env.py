"""Runs the revisions in one transaction, then applies sql/ again."""

from alembic import context

from itemcf_db.store import schema
from itemcf_db.store.database import Database

database = context.config.attributes.get("database") or Database()
with schema.migration(database) as connection:
    context.configure(connection=connection, version_table=schema.VERSION_TABLE, version_table_schema=database.schema)
    migration = context.get_context()
    schema.refuse_newer(database, migration.get_current_revision())
    if context.config.attributes.get("dropping"):
        schema.remove_definitions(connection.info["session"])
    context.run_migrations()
    # `alembic current` comes through here too, with no destination.
    if migration.get_current_revision() == schema.head() and "destination_rev" in migration.opts:
        schema.apply_definitions(connection.info["session"])
