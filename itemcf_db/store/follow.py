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
            session.run(f"SELECT * FROM {table} LIMIT 0".encode())  # fails now, not later, if we may not read it
            _remove_triggers(session, recheck=table)
            session.run("INSERT INTO itemcf.followed (source) VALUES ($1::regclass)", table)
            _create_triggers(session, table, partitioned, columns)
            copier.run("SELECT 1")
        _copy(copier, table, columns)
    with database.transaction() as session:
        written = session.run(
            """INSERT INTO itemcf.ratings (user_id, item_id, rating, rated_at)
               SELECT DISTINCT ON (user_id, item_id) user_id, item_id, rating, rated_at
               FROM itemcf.followed_rows WHERE user_id IS NOT NULL
               ORDER BY user_id, item_id, rated_at DESC NULLS LAST, arrival DESC
               ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, rated_at = excluded.rated_at"""
        ).rowcount
        session.run(
            """DELETE FROM itemcf.follow_backlog b USING itemcf.followed_rows f
               WHERE (b.change).copies = 0 AND (b.change).user_id = f.user_id AND (b.change).item_id = f.item_id"""
        )
    with database.transaction() as session:
        # Making them again waits out the writers that are still adding to the backlog. LOCK would take more rights.
        _create_triggers(session, table, partitioned, columns)
        session.run("UPDATE itemcf.followed SET copied = true")
    apply_backlog(database)
    loading.analyze_ratings(database, written)
    ((unusable,),) = database.fetch("SELECT sum(copies)::bigint FROM itemcf.followed_rows WHERE user_id IS NULL")
    return written, unusable or 0


def stop(database: Database) -> bool:
    """The ratings stay. Returns whether a table was being followed."""
    with database.transaction() as session:
        return _remove_triggers(session)


def apply_backlog(database: Database) -> None:
    if database.fetch("SELECT FROM itemcf.follow_backlog LIMIT 1"):
        with database.transaction() as session:
            session.run("SELECT itemcf._apply_backlog()")


def _copy(session: Session, table: str, columns: list[str]) -> None:
    session.run("SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = 'ISO'; SET LOCAL extra_float_digits = 1")
    texts = session.one("SELECT itemcf._read_followed($1, $2::text[])", table, columns)
    # Arrivals below zero put these rows before any that a trigger adds.
    copy = session.database.sql(
        """INSERT INTO itemcf.followed_rows (user_id, item_id, rating, rated_at, copies, arrival)
           SELECT user_id, item_id, rating, rated_at, count(*), max(place) - 2 ^ 52
           FROM (SELECT parsed.*, row_number() OVER () AS place
                 FROM (<texts> OFFSET 0) texts,
                      itemcf._as_rating(user_text, item_text, rating_text, itemcf._as_time(time_text)) parsed) numbered
           GROUP BY 1, 2, 3, 4"""
    )
    session.run(copy.replace(b"<texts>", texts.encode(), 1))


def _create_triggers(session: Session, table: str, partitioned: bool, columns: list[str]) -> None:
    session.limit_lock_waits()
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


def _remove_triggers(session: Session, recheck: str | None = None) -> bool:
    """If `recheck` is the table that was followed, its pairs are looked at again after the next copy."""
    session.lock("follow")
    session.limit_lock_waits()
    # Dropping a trigger takes the table's owner, but dropping its function takes only us.
    session.run("DROP FUNCTION itemcf._follow CASCADE")
    schema.apply_definitions(session, only="_follow")
    session.run("SELECT itemcf._apply_backlog()")
    session.run(
        """WITH waiting AS (DELETE FROM itemcf.follow_backlog RETURNING (change).*),
                counted AS (DELETE FROM itemcf.followed_rows RETURNING *)
           INSERT INTO itemcf.follow_backlog
           SELECT (user_id, item_id, 0, NULL, 0)::itemcf.followed_change
           FROM (SELECT user_id, item_id FROM waiting UNION SELECT user_id, item_id FROM counted) pairs
           WHERE user_id IS NOT NULL AND EXISTS (SELECT FROM itemcf.followed WHERE source = $1::regclass)""",
        recheck,
    )
    return bool(session.run("DELETE FROM itemcf.followed").rowcount)
