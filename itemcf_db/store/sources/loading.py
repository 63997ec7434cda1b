"""Loads ratings, events or items from a query on the same database. The rows never leave the server."""

from typing import NamedTuple

from psycopg import sql

from itemcf_db.errors import ItemCFError
from itemcf_db.spellings import MOST_KINDS
from itemcf_db.store import first_load, upkeep
from itemcf_db.store.connection import sql_files
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.events import loading as events
from itemcf_db.store.events.tally import EventTally
from itemcf_db.store.ratings import loading as ratings
from itemcf_db.store.sources import items
from itemcf_db.store.sources.parsing import SETTINGS, Parser
from itemcf_db.store.sources.query import NUMBERS, TIMES

SQL = sql_files.beside(__file__)


class Loaded(NamedTuple):
    usable: int
    written: int
    skipped: int
    events: EventTally


def load_query(database: Database, parser: Parser, *, are_totals: bool, skip_bad: bool, dry_run: bool) -> Loaded:
    with database.transaction() as session:
        session.run(SETTINGS)
        taken = ", ".join(map(parser.column, parser.roles))
        session.run(
            SQL["stage"], source=sql.SQL(parser.source()), parsed=sql.SQL(parser.as_events), taken=sql.SQL(taken)
        )
        usable, bad = session.run(SQL["tally"]).fetchall()[0]
        if bad and not (skip_bad and usable):
            raise _refusal(session, bad, usable, parser)
        tally = EventTally.of([] if parser.has_ratings else session.run(SQL["tally_events"], MOST_KINDS + 1).fetchall())
        if dry_run:
            return Loaded(usable, 0, bad, tally)
        if parser.has_ratings:
            written = _write_ratings(session, usable)
        else:
            manifest = events.Manifest(kinds=tally.kinds, are_totals=are_totals)
            written = events.write_selected(session, sql.SQL(SQL["events"]), manifest)
    if parser.has_ratings:
        upkeep.after_loading_ratings(database, written)
    else:
        events.finish(database, written)
    return Loaded(usable, written, bad, tally)


def survey(session: Session, parser: Parser) -> tuple[int, int, EventTally]:
    """The usable rows, the others, and what the usable ones are."""
    groups = session.run(SQL["survey"], MOST_KINDS + 2, rows=sql.SQL(parser.rows())).fetchall()
    time = parser.roles.get("time")
    has_no_times = groups and not sum(row[-1] for row in groups)
    if time is not None and parser.query.types[time] not in (*TIMES, *NUMBERS) and has_no_times:
        raise ItemCFError(
            f"Column {parser.query.names[time]!r} holds no times that can be read. Name one that does, or none. "
            "A date such as 01/02/2024 needs --dates."
        )
    events = EventTally.of([tuple(row[1:-1]) for row in groups if row[0]])
    return sum(events.kinds.values()), sum(row[2] for row in groups if not row[0]), events


def load_items(database: Database, parser: Parser, *, skip_bad: bool, dry_run: bool) -> tuple[int, int, int]:
    """Returns the usable, the written and the skipped rows."""
    with database.transaction() as session:
        session.run(SETTINGS)
        usable, bad = items.tally(session, parser)
        if bad and not skip_bad:
            raise ItemCFError(
                f"{bad:,} rows of the query have an id that is empty or not {parser.shape.item_type}, or an "
                "availability that is not true, false or a number. Nothing was written. Filter them out, or pass "
                "--skip-bad."
            )
        written = 0 if dry_run else items.merge(session, parser)
    upkeep.after_loading_items(database, written)
    return usable, written, bad


def _write_ratings(session: Session, rows: int) -> int:
    latest = sql.SQL(SQL["latest"])
    written = first_load.fill(session, [session.tables.ratings], rows, lambda: ratings.insert_ratings(session, latest))
    return ratings.merge_ratings(session, latest) if written is None else written


def _refusal(session: Session, count: int, usable: int, parser: Parser) -> ItemCFError:
    place, shown = session.run(SQL["first_bad"]).fetchall()[0]
    value = (
        "a rating that is not a number on the scale" if parser.has_ratings else "no kind, an amount that is no number"
    )
    return ItemCFError(
        f"Row {place} of the query, {shown:.200}, has an id that is empty or does not fit (user ids are "
        f"{parser.shape.user_type}, item ids {parser.shape.item_type}, and a guest needs a basket), {value}, "
        "or a time that cannot be read (a date such as 01/02/2024 needs --dates). "
        f"There are {count:,} such rows, and nothing was written."
        + (" Filter them out, or pass --skip-bad." if usable else "")
    )
