"""Starts and stops following."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import psycopg

from itemcf_db.errors import ItemCFError, TableBusy
from itemcf_db.inputs.guess.columns import Choice, Wanted
from itemcf_db.inputs.guess.unused import unused_column_notices
from itemcf_db.jobs import intake, sync
from itemcf_db.jobs.load_query import QueryLoader
from itemcf_db.results import Load
from itemcf_db.store import schema
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.ratings import census
from itemcf_db.store.sources import followed as stored
from itemcf_db.store.sources import items, loading, relations, syncing, triggers
from itemcf_db.store.sources.followed import ITEMS, RATINGS, Followed
from itemcf_db.store.sources.query import Query
from itemcf_db.store.sources.source import Source, look_up


def follow(
    database: Database, options: intake.LoadOptions, table: str | None, query: str | None, **chosen: Choice
) -> Load:
    if table and chosen["user"] and chosen["item"]:  # whoever names a table's columns has named all that they mean
        chosen |= {role: chosen[role] or False for role in ("rating", "time")}
    wanted = Wanted.ratings(None, **chosen)
    new, described, roles = _describe(database, options, RATINGS, wanted, table=table, query=query)
    shape = intake.settled_shape(database)
    intake.refuse_a_mixture(database, wanted, shape, _names(new))
    shape = shape or intake.install(database, described.shape(roles))
    with stored.turn(database) as session:
        source = look_up(session, new)
        usable, unusable, events = loading.survey(session, source.parser)
        _refuse_the_unreadable(source, usable, unusable)
        replacing = _replacing(session, source, None if "rating" in roles else events.kinds)
        _register(session, source, unusable)
        has_stars = census.has_stars(session)
    with suppress(TableBusy):  # the worker makes them later, and `status` says that they are missing
        schema.changing.patiently(lambda _: syncing.set_triggers(database))
    result = Load(usable, _first_copy(database, RATINGS), unusable, _names(new), dict(shape.id_types))
    notices = unused_column_notices(described.names, roles, described.sample) + _notices(source) + replacing
    if "rating" not in roles:
        result = events.added_to(result, database, has_stars)
        notices += _beyond(database, usable)
    return replace(result, notices=result.notices + notices)


def follow_items(
    database: Database, options: intake.LoadOptions, table: str | None, query: str | None, **chosen: Choice
) -> Load:
    wanted = intake.wanted_items(database, None, chosen)
    new, described, roles = _describe(database, options, ITEMS, wanted, table=table, query=query)
    shape = intake.shape_for_items(database, described.id_type(roles["item"]))
    with stored.turn(database) as session:
        source = look_up(session, new)
        usable, unusable = items.tally(session, source.parser)
        _refuse_the_unreadable(source, usable, unusable)
        _register(session, source, unusable)
    written = _first_copy(database, ITEMS)
    notices = unused_column_notices(described.names, roles, described.sample) + _notices(source)
    return Load(usable, written, unusable, _names(new), {"item": shape.item_type}, table="items", notices=notices)


def stop(database: Database, *, only_items: bool) -> bool:
    """Returns whether anything was followed."""
    with stored.turn(database) as session:
        stopped = [stored.remove(session, what) for what in ([ITEMS] if only_items else [ITEMS, RATINGS])]
        has_triggers = not only_items and triggers.inspect(session, None).stray
        if has_triggers:
            triggers.write_function(session, None)
    if has_triggers:
        try:
            schema.changing.patiently(lambda _: _remove_triggers(database))
        except TableBusy:
            raise TableBusy(
                "Following has stopped, but the table is too busy for our triggers to be taken off. They do nothing "
                "now. Run `itemcf follow --stop` again later."
            ) from None
    return any(stopped)


def _describe(
    database: Database, options: intake.LoadOptions, what: str, wanted: Wanted, *, table: str | None, query: str | None
) -> tuple[Followed, Query, dict[str, int]]:
    if (table is None) == (query is None):
        raise ItemCFError("Give either a table or a view to follow, or a query.")
    with database.transaction() as session:
        relation, search_path = table and relations.find(session, table), stored.current_search_path(session)
    loader = QueryLoader(database, options)
    described, roles = loader.describe(query or f"SELECT * FROM {relation}", wanted, relation or "the query")
    new = Followed(
        what=what,
        relation=relation,
        query=query and described.text,
        search_path=search_path,
        columns={role: [described.names[at], at] for role, at in roles.items()},
        kind=wanted.one_kind(described.names),
        dates=loader.dates_of(described, roles),
        guest=loader.guest_of(described, roles, relation or "the query"),
    )
    return new, described, roles


def _replacing(session: Session, source: Source, kinds: Collection[str] | None) -> list[str]:
    """Says what becomes of the source that was followed. A whole kind of event is not given up by accident."""
    old, new = stored.read(session).get(RATINGS), replace(source.followed, **source.whereabouts)
    if not old or new.is_same_table_as(old) or (new.query and new.query == old.query):
        return []
    way_out = "To follow both, follow one query that joins them with UNION ALL, and has a column of kinds."
    if new.keeps_rows_of(old):
        return [f"This takes the place of {old.label}, whose rows stay as they are. {way_out}"]
    if kinds is not None and (lost := sorted(_kinds_of(session, old).difference(kinds))):
        raise ItemCFError(
            f"Only one source is followed at a time. That is now {old.label}, whose {', '.join(lost)} events this one "
            f"lacks, so they would be removed. {way_out} To keep them as they are, first run `itemcf follow --stop`."
        )
    return [f"This takes the place of {old.label}. Rows that only that one had are removed."]


def _beyond(database: Database, followed_rows: int) -> list[str]:
    with database.session() as session:
        others = census.count_events(session) - followed_rows
    notice = (
        f"At least {others:,} stored events are not in the source, and stay: some may be from before `follow --stop`. "
        "To hold only the source's, TRUNCATE the table events and run `itemcf sync`."
    )
    return [notice] if others > 0 else []


def _kinds_of(session: Session, followed: Followed) -> set[str]:
    """Empty for ratings, and for a source that can no longer be read."""
    if "rating" not in followed.columns:
        with suppress(psycopg.Error, ItemCFError), session.glance():
            return set(loading.survey(session, look_up(session, followed).parser)[2].kinds)
    return set()


def _refuse_the_unreadable(source: Source, usable: int, unusable: int) -> None:
    if unusable and not usable:
        raise ItemCFError(
            f"None of the {unusable:,} rows of {source.followed.label} can be read, so it is not followed. "
            f"`{'load-items' if source.followed.what == ITEMS else 'load'} --query` with --dry-run shows why."
        )


def _register(session: Session, source: Source, unusable: int) -> None:
    stored.replace(session, replace(source.followed, unusable=unusable, **source.whereabouts))


def _first_copy(database: Database, what: str) -> int:
    read = sync.patiently(database, what)
    with database.session() as session:
        followed = stored.read(session).get(what)
    if followed and followed.problem:
        raise ItemCFError(followed.problem)
    return read


def _remove_triggers(database: Database) -> None:
    with stored.turn(database) as session:
        triggers.remove_all(session)


def _names(followed: Followed) -> dict[str, str]:
    return {role: name for role, (name, _) in followed.columns.items()}


def _notices(source: Source) -> list[str]:
    is_watched = bool(source.watched_tables)
    notices = {
        "Row-level security applies: only the rows that the schema's owner may read are followed.": source.is_filtered,
        "Changes come in through `itemcf worker`, `refresh` or `sync`, not at commit.": not is_watched,
    }
    unindexed = [role for role in ("user", "basket") if role in source.parser.roles and not source.is_indexed(role)]
    for role in unindexed:
        notices[f"The {role} column leads no index. With one, following a large table is far cheaper."] = is_watched
    return [text for text, holds in notices.items() if holds]
