"""Keeps `ratings` in step with an application's own table, through triggers on it."""

import hashlib

from psycopg import sql

from itemcf_db.errors import ItemCFError
from itemcf_db.store import loading, schema
from itemcf_db.store.database import Database, Session, quote

EVENTS = {
    "INSERT": "REFERENCING NEW TABLE AS new_rows",
    "UPDATE": "REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows",
    "DELETE": "REFERENCING OLD TABLE AS old_rows",
    "TRUNCATE": "",
}
LOCK_PATIENCE = "5s"  # the application's writers queue behind us while we wait for its table
TIME_TYPES = ("timestamptz", "timestamp", "date", "int4", "int8", "float8", "numeric")


def find_table(database: Database, table: str) -> tuple[str, bool]:
    """The table's quoted, qualified name, and whether it is partitioned."""
    found = database.fetch(
        """SELECT format('%I.%I', n.nspname, c.relname), c.relkind = 'p', n.nspname = $3 AND c.relname = 'ratings'
           FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
           WHERE c.relkind IN ('r', 'p')
             AND c.oid = CASE WHEN to_regclass($2) IS NULL THEN to_regclass($1) ELSE to_regclass($2) END""",
        table,
        quote(table),
        database.schema,
    )
    if not found or found[0][2]:
        raise ItemCFError(f"There is no table {table!r} to follow. Name one of your own, as schema.table.")
    return found[0][0], found[0][1]


def start(database: Database, table: str, partitioned: bool, columns: list[str]) -> tuple[int, int]:
    """`columns` names the user, item, rating and time, with '' for none. Returns the pairs and the unusable rows.

    The copy's snapshot is taken while the new triggers' lock holds writers off, so every write is either in
    the copy or caught by a trigger. Writers then go on during the copy, into the backlog.
    """
    with database.transaction("REPEATABLE READ") as copier:
        with database.transaction() as session:
            _remove_triggers(session)
            session.run("INSERT INTO itemcf.followed (source) VALUES ($1::regclass)", table)
            _create_triggers(session, table, partitioned, columns)
            copier.run("SELECT 1")
        copier.run("SET LOCAL timezone = 'UTC'")
        copy = database.sql(
            """INSERT INTO itemcf.followed_rows (user_id, item_id, rating, rated_at, copies, arrival)
               SELECT user_id, item_id, rating, rated_at, count(*), max(place) - 2 ^ 52
               FROM (SELECT parsed.*, row_number() OVER () AS place
                     FROM <table> source, itemcf._followed_rating(to_jsonb(source.*), $1, $2, $3, $4) parsed) numbered
               GROUP BY 1, 2, 3, 4"""
        )
        copier.run(copy.replace(b"<table>", table.encode(), 1), *columns)
    with database.transaction() as session:
        written = session.run(
            """INSERT INTO itemcf.ratings (user_id, item_id, rating, rated_at)
               SELECT DISTINCT ON (user_id, item_id) user_id, item_id, rating, rated_at
               FROM itemcf.followed_rows WHERE user_id IS NOT NULL
               ORDER BY user_id, item_id, rated_at DESC NULLS LAST, arrival DESC
               ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, rated_at = excluded.rated_at"""
        ).rowcount
    with database.transaction() as session:
        # Making them again waits out the writers that are still adding to the backlog. LOCK would take more rights.
        _create_triggers(session, table, partitioned, columns)
        session.run("UPDATE itemcf.followed SET copied = true")
        session.run("SELECT itemcf._apply_backlog()")
        unusable = session.one("SELECT sum(copies)::bigint FROM itemcf.followed_rows WHERE user_id IS NULL")
    loading.analyze_ratings(database, written)
    return written, unusable or 0


def stop(database: Database) -> bool:
    """The ratings stay. Returns whether a table was being followed."""
    with database.transaction() as session:
        return _remove_triggers(session)


def apply_backlog(database: Database) -> None:
    database.fetch("SELECT itemcf._apply_backlog() WHERE EXISTS (SELECT FROM itemcf.follow_backlog)")


def _create_triggers(session: Session, table: str, partitioned: bool, columns: list[str]) -> None:
    session.run(f"SET LOCAL lock_timeout = '{LOCK_PATIENCE}'")
    arguments = ", ".join(sql.Literal(name).as_string() for name in columns)
    # Several recommenders may follow one table, so the names must differ.
    suffix = hashlib.sha256(session.database.schema.encode()).hexdigest()[:8]
    for event, transition in EVENTS.items():
        # Writes straight to a partition fire no statement trigger of its parent.
        level = "FOR EACH ROW" if partitioned and transition else transition
        session.run(
            f"CREATE OR REPLACE TRIGGER itemcf_{event.lower()}_{suffix} AFTER {event} ON {table} {level} "
            f"EXECUTE FUNCTION {session.database.qualified('_follow')}({arguments})".encode()
        )


def _remove_triggers(session: Session) -> bool:
    session.lock("follow")
    session.run(f"SET LOCAL lock_timeout = '{LOCK_PATIENCE}'")
    # Dropping a trigger takes the table's owner, but dropping its function takes only us.
    session.run("DROP FUNCTION itemcf._follow CASCADE")
    schema.apply_definitions(session, only="_follow")
    session.run("SELECT itemcf._apply_backlog()")
    session.run("DELETE FROM itemcf.followed_rows; DELETE FROM itemcf.follow_backlog")
    return bool(session.run("DELETE FROM itemcf.followed").rowcount)
