"""Checks a source whole, makes the schema if need be, and then writes."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import DEFAULT_KIND, IdType
from itemcf_db.inputs.columns import Choice, Wanted
from itemcf_db.inputs.event_columns import are_totals, is_judged_by_values
from itemcf_db.inputs.items import ItemsStage
from itemcf_db.inputs.ratings import RatingsStage
from itemcf_db.inputs.staging import Stage
from itemcf_db.inputs.table import SAMPLE_ROWS
from itemcf_db.inputs.text import UTF_8
from itemcf_db.inputs.workspace import workspace
from itemcf_db.jobs import setup
from itemcf_db.progress import Progress
from itemcf_db.results import Load
from itemcf_db.store import schema
from itemcf_db.store.connection.database import Database
from itemcf_db.store.events.loading import Manifest, write_events
from itemcf_db.store.events.tally import EventTally
from itemcf_db.store.ratings import census, loading
from itemcf_db.store.schema.shape import Shape
from itemcf_db.store.sources.loading import load_items, load_query
from itemcf_db.store.sources.parsing import Parser
from itemcf_db.store.sources.query import Query

log = logging.getLogger("itemcf_db")


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    header: bool | None = None
    dates: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    wide: bool = False
    skip_bad: bool = False
    rejects: str | Path | None = None
    dry_run: bool = False


@dataclass(frozen=True)
class Loader:
    database: Database
    progress: Progress
    options: LoadOptions = LoadOptions()

    def ratings(self, source: Any, **columns: Choice) -> Load:
        wanted = Wanted.ratings(True if self.options.wide else self.options.header, **columns)
        shape = self.settled_shape()
        with workspace() as (engine, scratch):
            stage = RatingsStage(
                engine,
                scratch,
                wanted,
                dates=self.options.dates,
                decimal=self.options.decimal,
                scale=shape.scale if shape else None,
                wide=self.options.wide,
            )
            rejects = self._check(stage, source, shape)
            has_stars = self.refuse_a_mixture(wanted, shape, has_ratings=stage.has_ratings)
            tally = EventTally.of([] if stage.has_ratings else stage.tally())
            if not self.options.dry_run:
                shape = self._agree(stage, shape or self.install(Shape(stage.types["user"], stage.types["item"])))
            if stage.has_ratings:
                written = (
                    0 if self.options.dry_run else loading.write_ratings(self.database, stage.batches(), stage.rows)
                )
                return self._result(stage, written, rejects)
            manifest = Manifest(kinds=tally.kinds, are_totals=are_totals(stage.columns_taken()))
            written = 0 if self.options.dry_run else write_events(self.database, stage.events(), manifest)
            return tally.added_to(self._result(stage, written, rejects), self.database if shape else None, has_stars)

    def items(self, source: Any, **columns: Choice) -> Load:
        wanted = Wanted.items(self.options.header, **columns)
        shape = setup.for_jobs(self.database)
        with workspace() as (engine, scratch):
            stage = ItemsStage(engine, scratch, wanted)
            rejects = self._check(stage, source, shape)
            if self.options.dry_run:
                return replace(self._result(stage, 0, rejects), table="items")
            self._agree(stage, shape or self.shape_for_items(stage.types["item"]))
            written = loading.write_items(self.database, stage.batches(), stage.given)
            return replace(self._result(stage, written, rejects), table="items")

    def query(self, text: str, **columns: Choice) -> Load:
        wanted = Wanted.ratings(None, **columns)
        query, roles = self.describe(text, wanted, "the query")
        names, shape = {role: query.names[at] for role, at in roles.items()}, self.settled_shape()
        has_stars = self.refuse_a_mixture(wanted, shape, has_ratings="rating" in roles)
        if not shape and self.options.dry_run:
            with self.database.transaction() as session:
                return Load(query.count(session), 0, 0, names, dict(query.shape(roles).id_types))
        shape = shape or self.install(query.shape(roles))
        kind = wanted.one_kind(query.names) or DEFAULT_KIND
        loaded = load_query(
            self.database,
            Parser(
                schema=self.database.schema, shape=shape, query=query, roles=roles, kind=kind, dates=self.options.dates
            ),
            are_totals=are_totals(names),
            skip_bad=self.options.skip_bad,
            dry_run=self.options.dry_run,
        )
        result = Load(loaded.usable, loaded.written, loaded.skipped, names, dict(shape.id_types))
        return result if "rating" in roles else loaded.events.added_to(result, self.database, has_stars)

    def item_query(self, text: str, **columns: Choice) -> Load:
        query, roles = self.describe(text, Wanted.items(None, **columns), "the query")
        names, item_type = {role: query.names[at] for role, at in roles.items()}, query.id_type(roles["item"])
        if self.options.dry_run and not setup.for_jobs(self.database):
            with self.database.transaction() as session:
                return Load(query.count(session), 0, 0, names, {"item": item_type}, table="items")
        parser = Parser(schema=self.database.schema, shape=self.shape_for_items(item_type), query=query, roles=roles)
        counts = load_items(self.database, parser, skip_bad=self.options.skip_bad, dry_run=self.options.dry_run)
        return Load(*counts, names, {"item": parser.shape.item_type}, table="items")

    def shape_for_items(self, item_type: IdType) -> Shape:
        return setup.for_jobs(self.database) or self.install(Shape(item_type, item_type, guessed=True))

    def describe(self, text: str, wanted: Wanted, label: str) -> tuple[Query, dict[str, int]]:
        for option in ("header", "decimal", "encoding", "wide", "rejects"):
            if getattr(self.options, option):
                raise ItemCFError(f"--{option} is for files, and a query has no use for it. Leave it out.")
        with self.database.transaction() as session:
            query = Query.describe(session, text)
            # Where the names leave no doubt the types stand in for a sample, so that the query runs only once.
            is_doubtful = any(map(is_judged_by_values, query.names))
            sample = query.first_rows(session, SAMPLE_ROWS) if is_doubtful else [query.example_row]
        return query, wanted.assign(label, query.names, len(query.names), sample)

    def settled_shape(self) -> Shape | None:
        shape = setup.for_jobs(self.database)
        return None if shape and shape.guessed else shape

    def _check(self, stage: Stage, source: Any, shape: Shape | None) -> str | None:
        self.progress("reading", 0, None)
        stage.read(source, self.options.encoding)
        self.progress("checking", 0, None)
        stage.check(shape.id_types if shape else None, self.options.skip_bad)
        if stage.skipped and (self.options.rejects or not self.options.dry_run):
            return str(
                stage.bad_rows.write(Path(self.options.rejects) if self.options.rejects else None, stage.shown())
            )
        return None

    def _agree(self, stage: Stage, shape: Shape) -> Shape:
        if not stage.types.items() <= shape.id_types.items():  # another load made the schema first, or load-items did
            stage.check(shape.id_types, skip_bad=False)
        self.progress("writing", 0, None)
        return shape

    def install(self, shape: Shape) -> Shape:
        shape = schema.migrate.install(self.database, shape)
        users = "" if shape.guessed else f"{shape.user_type} user ids and "
        log.info("Made schema %r, with %s%s item ids.", self.database.schema, users, shape.item_type)
        return shape

    def refuse_a_mixture(self, wanted: Wanted, shape: Shape | None, *, has_ratings: bool) -> bool:
        """Returns whether the schema holds stars."""
        if shape is None:
            return False
        if has_ratings and shape.counts_events:
            raise ItemCFError(
                f"Schema {self.database.schema!r} counts events, where even one star would count as a purchase. Load "
                "ratings into another --schema, or as events of the kinds like and dislike. If the column holds "
                "counts, name it with --amount."
            )
        with self.database.session() as session:
            has_stars = census.has_stars(session)
        if has_stars and not has_ratings and wanted.choices.get("rating") is not False and not wanted.is_told_of_events:
            raise ItemCFError(
                "No rating column was found, and this schema holds ratings. Name the column with --rating, or pass "
                "--no-rating (rating=False) to store these rows as events beside the ratings."
            )
        return has_stars

    def _result(self, stage: Stage, written: int, rejects: str | None) -> Load:
        guessed = [table for table in stage.tables if table.encoding not in (None, UTF_8, self.options.encoding)]
        notices = [
            f"{table.label} was read as {table.encoding}. If that is wrong, pass --encoding." for table in guessed
        ]
        return Load(
            stage.rows, written, stage.skipped, stage.columns_taken(), dict(stage.types), rejects, notices=notices
        )
