"""Checks a source whole, makes the schema if need be, and then writes."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.columns import Choice, Wanted
from itemcf_db.inputs.items import ItemsStage
from itemcf_db.inputs.ratings import RatingsStage
from itemcf_db.inputs.staging import Stage
from itemcf_db.inputs.workspace import workspace
from itemcf_db.jobs import setup
from itemcf_db.progress import Progress
from itemcf_db.results import Load
from itemcf_db.store import schema
from itemcf_db.store.connection.database import Database
from itemcf_db.store.ratings import census, follow, load_query, loading
from itemcf_db.store.schema.shape import Shape

log = logging.getLogger("itemcf_db")


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    header: bool | None = None
    dates: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip_bad: bool = False
    rejects: str | Path | None = None
    dry_run: bool = False


@dataclass(frozen=True)
class Loader:
    database: Database
    progress: Progress
    options: LoadOptions = LoadOptions()

    def ratings(self, source: Any, **columns: Choice) -> Load:
        wanted = Wanted.ratings(self.options.header, **columns)
        shape = self._settled_shape()
        with workspace() as (engine, scratch):
            stage = RatingsStage(
                engine,
                scratch,
                wanted,
                dates=self.options.dates,
                decimal=self.options.decimal,
                scale=shape.scale if shape else None,
            )
            rejects = self._check(stage, source, shape)
            if shape and not stage.has_ratings:
                self._refuse_events_over_ratings(wanted)
            if self.options.dry_run:
                return self._result(stage, 0, rejects)
            batches = self._batches(stage, shape or self._install(Shape(stage.types["user"], stage.types["item"])))
            return self._result(stage, loading.write_ratings(self.database, batches, stage.rows), rejects)

    def items(self, source: Any, **columns: Choice) -> Load:
        wanted = Wanted.items(self.options.header, **columns)
        shape = setup.for_jobs(self.database)
        with workspace() as (engine, scratch):
            stage = ItemsStage(engine, scratch, wanted)
            rejects = self._check(stage, source, shape)
            if self.options.dry_run:
                return self._result(stage, 0, rejects)
            guess = Shape(stage.types["item"], stage.types["item"], guessed=True)
            batches = self._batches(stage, shape or self._install(guess))
            return self._result(stage, loading.write_items(self.database, batches, stage.given), rejects)

    def query(self, text: str, **columns: Choice) -> Load:
        wanted = Wanted.ratings(None, **columns)
        query, roles = self._describe(text, wanted, "the query")
        shape = self._settled_shape()
        if shape and "rating" not in roles:
            self._refuse_events_over_ratings(wanted)
        if not shape and self.options.dry_run:
            shape, counts = query.shape(roles), load_query.Loaded(query.count(self.database), 0, 0)
        else:
            shape = shape or self._install(query.shape(roles))
            counts = load_query.load_query(
                self.database, query, roles, shape, skip_bad=self.options.skip_bad, dry_run=self.options.dry_run
            )
        return Load(*counts, {role: query.names[at] for role, at in roles.items()}, dict(shape.id_types))

    def follow(self, table: str, **chosen: Choice) -> Load:
        wanted, source = Wanted.ratings(None, **chosen), follow.find_table(self.database, table)
        query, roles = self._describe(f"SELECT * FROM {source.name}", wanted, source.name)
        if "time" in roles and query.types[roles["time"]] not in follow.TIME_TYPES:
            raise ItemCFError(f"Column {query.names[roles['time']]!r} holds no times. Name one that does, or none.")
        shape = self._settled_shape() or self._install(query.shape(roles))
        columns = {role: query.names[at] for role, at in roles.items()}
        pairs, unusable = follow.start(self.database, source, [columns.get(r, "") for r in wanted.names])
        return Load(pairs, pairs, unusable, columns, dict(shape.id_types))

    def _describe(self, text: str, wanted: Wanted, label: str) -> tuple[load_query.Query, dict[str, int]]:
        query = load_query.Query.describe(self.database, text)
        # The types stand in for a sample, so that the query runs only once.
        examples = dict.fromkeys(follow.TIME_TYPES, "2000-01-01") | dict.fromkeys(load_query.NUMBERS, "1")
        example = [examples.get(kind, "text") for kind in query.types]
        return query, wanted.assign(label, query.names, len(query.names), [example])

    def _settled_shape(self) -> Shape | None:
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

    def _batches(self, stage: Stage, shape: Shape) -> Iterator[pa.RecordBatch]:
        if not stage.types.items() <= shape.id_types.items():  # another load made the schema first, or load-items did
            stage.check(shape.id_types, skip_bad=False)
        self.progress("writing", 0, None)
        return stage.batches()

    def _install(self, shape: Shape) -> Shape:
        shape = schema.migrate.install(self.database, shape)
        users = "" if shape.guessed else f"{shape.user_type} user ids and "
        log.info("Made schema %r, with %s%s item ids.", self.database.schema, users, shape.item_type)
        return shape

    def _refuse_events_over_ratings(self, wanted: Wanted) -> None:
        with self.database.session() as session:
            has_ratings = census.has_more_than_events(session)
        if has_ratings and wanted.choices.get("rating") is not False:
            raise ItemCFError(
                "No rating column was found, and loading events would overwrite stored ratings with 1. "
                "Name the column with --rating, or pass --no-rating (rating=False) if these are events."
            )

    def _result(self, stage: Stage, written: int, rejects: str | None) -> Load:
        return Load(stage.rows, written, stage.skipped, stage.columns_taken(), dict(stage.types), rejects)
