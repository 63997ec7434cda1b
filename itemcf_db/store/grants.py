"""Gives a role what reading or writing needs, and no more."""

from itemcf_db.errors import ItemCFError
from itemcf_db.store.database import Database, quote
from itemcf_db.store.schema import VERSION_TABLE

READ = (
    "ratings", "items", "builds", "model", "setup", "changes", "item_stats", "user_stats", "item_clusters",
    "similarity_lists", "weight_lists", "item_similarities", "item_weights",
    "followed", "followed_rows", "follow_backlog", VERSION_TABLE,
)  # fmt: skip


def grant(database: Database, role: str, write: bool) -> None:
    """Builds never replace a table, so the grants last."""
    privileges = [
        database.sql(f"SELECT ON {', '.join(f'itemcf.{name}' for name in READ)}"),
        f"USAGE ON SCHEMA {quote(database.schema)}".encode(),
    ]
    if write:
        privileges.append(database.sql("INSERT, UPDATE, DELETE ON itemcf.ratings, itemcf.items"))
        privileges.append(database.sql("EXECUTE ON FUNCTION itemcf._forget_user"))
    with database.transaction() as session:
        if not session.one("SELECT true FROM pg_roles WHERE rolname = $1", role):
            raise ItemCFError(f"There is no role {role!r}. Make it first with CREATE ROLE.")
        # Without this check PostgreSQL would only warn, and grant nothing.
        owner = "SELECT pg_has_role(typowner, 'USAGE') FROM pg_type WHERE oid = pg_typeof(NULL::itemcf.ratings)"
        if not session.one(owner):
            raise ItemCFError(f"Only the owner of schema {database.schema!r} can grant access. Connect as that role.")
        for privilege in privileges:
            session.run(b"GRANT " + privilege + f" TO {quote(role)}".encode())
