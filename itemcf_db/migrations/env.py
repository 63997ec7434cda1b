"""itemcf passes its own session in. Plain `alembic` connects as `itemcf` would."""

from typing import cast

from alembic import context
from alembic.runtime.environment import EnvironmentContext

from itemcf_db.store.connection.database import Database
from itemcf_db.store.schema import changing, migrate

environment = cast(EnvironmentContext, context)

if "session" in context.config.attributes:
    migrate.run_revisions(environment, context.config.attributes["session"])
else:
    with changing.transaction(Database()) as session:
        migrate.run_revisions(environment, session)
