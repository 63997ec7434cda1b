"""Checks a source whole, makes the schema if need be, and then writes."""

import logging
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import DEFAULT_KIND, IdType, those_that_fit
from itemcf_db.inputs.check.checked import Checked, check
from itemcf_db.inputs.formats.text import UTF_8
from itemcf_db.inputs.guess.columns import Choice, Wanted
from itemcf_db.inputs.guess.event_columns import are_totals, is_judged_by_values
from itemcf_db.inputs.guess.guests import BUSIEST, refuse_a_number_for_guests
from itemcf_db.inputs.guess.unused import unused_column_notices
from itemcf_db.inputs.options import ReadOptions
from itemcf_db.inputs.reading import read
from itemcf_db.inputs.table import SAMPLE_ROWS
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
from itemcf_db.store.sources.query import NUMBERS, TEXTS, Query

log = logging.getLogger("itemcf_db")


@dataclass(frozen=True, kw_only=True)
class LoadOptions(ReadOptions):
    header: bool | None = None
    rejects: str | Path | None = None
    dry_run: bool = False


@dataclass(frozen=True)
class Loader:
    database: Database
    progress: Progress
    options: LoadOptions = LoadOptions()

    def ratings(self, source: Any, **columns: Choice) -> Load:
        has_header = True if self.options.wide and self.options.header is None else self.options.header
        wanted = Wanted.ratings(has_header, **columns)
        shape = self.settled_shape()
        with self._read(source, wanted, shape) as checked:
            result, has_ratings = self._result(checked), "rating" in checked.columns
            has_stars = self.refuse_a_mixture(wanted, shape, checked.columns)
            tally = EventTally.of([] if has_ratings else checked.tally())
            if not self.options.dry_run:
                shape = shape or self.install(Shape(checked.types["user"], checked.types["item"]))
                checked = self._in_types_of(shape, checked)
                if has_ratings:
                    written = loading.write_ratings(self.database, checked.ratings(), checked.rows)
                else:
                    manifest = Manifest(kinds=tally.kinds, are_totals=are_totals(checked.columns))
                    written = write_events(self.database, checked.events(), manifest)
                result = replace(result, written=written, id_types=dict(checked.types))
        return result if has_ratings else tally.added_to(result, self.database if shape else None, has_stars)

    def items(self, source: Any, **columns: Choice) -> Load:
        shape = setup.for_jobs(self.database)
        with self._read(source, self.wanted_items(columns), shape) as checked:
            result = replace(self._result(checked), table="items")
            if self.options.dry_run:
                return result
            checked = self._in_types_of(shape or self.shape_for_items(checked.types["item"]), checked)
            given = [role for role in checked.columns if role != "item"]
            written = loading.write_items(self.database, checked.items(given), given)
        return replace(result, written=written, id_types=dict(checked.types))

    def query(self, text: str, **columns: Choice) -> Load:
        wanted = Wanted.ratings(None, **columns)
        query, roles = self.describe(text, wanted, "the query")
        names, shape = {role: query.names[at] for role, at in roles.items()}, self.settled_shape()
        has_stars = self.refuse_a_mixture(wanted, shape, names)
        guest = self.guest_of(query, roles, "the query")
        if not shape and self.options.dry_run:
            with self.database.transaction() as session:
                return Load(query.count(session), 0, 0, names, dict(query.shape(roles).id_types))
        shape = shape or self.install(query.shape(roles))
        kind, dates = wanted.one_kind(query.names) or DEFAULT_KIND, self.dates_of(query, roles)
        loaded = load_query(
            self.database,
            Parser(
                schema=self.database.schema, shape=shape, query=query, roles=roles, kind=kind, dates=dates, guest=guest
            ),
            are_totals=are_totals(names),
            skip_bad=self.options.skip_bad,
            dry_run=self.options.dry_run,
        )
        result = Load(
            loaded.usable,
            loaded.written,
            loaded.skipped,
            names,
            dict(shape.id_types),
            notices=unused_column_notices(query.names, roles, query.sample),
        )
        return result if "rating" in roles else loaded.events.added_to(result, self.database, has_stars)

    def item_query(self, text: str, **columns: Choice) -> Load:
        query, roles = self.describe(text, self.wanted_items(columns), "the query")
        names, item_type = {role: query.names[at] for role, at in roles.items()}, query.id_type(roles["item"])
        if self.options.dry_run and not setup.for_jobs(self.database):
            with self.database.transaction() as session:
                return Load(query.count(session), 0, 0, names, {"item": item_type}, table="items")
        parser = Parser(schema=self.database.schema, shape=self.shape_for_items(item_type), query=query, roles=roles)
        counts = load_items(self.database, parser, skip_bad=self.options.skip_bad, dry_run=self.options.dry_run)
        return Load(*counts, names, {"item": parser.shape.item_type}, table="items")

    def wanted_items(self, columns: dict[str, Choice]) -> Wanted:
        def count_rated(values: list[str]) -> int:
            if not (shape := self.settled_shape()):
                return 0
            with self.database.session() as session:
                return census.count_rated(session, those_that_fit(values, shape.item_type))

        return replace(Wanted.items(self.options.header, **columns), count_rated=count_rated)

    def shape_for_items(self, item_type: IdType) -> Shape:
        return setup.for_jobs(self.database) or self.install(Shape(item_type, item_type, guessed=True))

    def describe(self, text: str, wanted: Wanted, label: str) -> tuple[Query, dict[str, int]]:
        for option in ("header", "decimal", "encoding", "wide", "rejects"):
            if getattr(self.options, option) != getattr(LoadOptions(), option):
                raise ItemCFError(f"--{option} is for files, and a query has no use for it. Leave it out.")
        with self.database.transaction() as session:
            query = Query.describe(session, text)
            # Where the names leave no doubt the types stand in for a sample, so that the query runs only once.
            has_other_names = wanted.recognised(query.names) < len(query.names)
            is_doubtful = has_other_names or any(map(is_judged_by_values, query.names))
            sample = query.first_rows(session, SAMPLE_ROWS) if is_doubtful else [query.example_row]
        return replace(query, sample=sample), wanted.assign(label, query.names, len(query.names), sample)

    def dates_of(self, query: Query, roles: dict[str, int]) -> str | None:
        """How to read the times, where one value alone does not show it."""
        if self.options.dates or "time" not in roles:
            return self.options.dates
        with self.database.transaction() as session:
            return query.evident_dates(session, roles["time"])

    def guest_of(self, query: Query, roles: dict[str, int], label: str) -> str | None:
        if (
            self.options.guest is None
            and {"user", "basket"} <= roles.keys()
            and query.types[roles["user"]] in (*NUMBERS, *TEXTS)
        ):
            with self.database.transaction() as session:
                refuse_a_number_for_guests(label, query.commonest(session, roles["user"], BUSIEST))
        return self.options.guest_id

    def settled_shape(self) -> Shape | None:
        shape = setup.for_jobs(self.database)
        return None if shape and shape.guessed else shape

    def _read(self, source: Any, wanted: Wanted, shape: Shape | None) -> AbstractContextManager[Checked]:
        self.progress("reading", 0, None)
        options = replace(self.options, scale=shape.scale if shape else None)
        return read(source, wanted, options, shape.id_types if shape else None)

    def _in_types_of(self, shape: Shape, checked: Checked) -> Checked:
        """Another load may have made the schema meanwhile, or `load-items` before."""
        self.progress("writing", 0, None)
        if checked.types.items() <= shape.id_types.items():
            return checked
        return check(checked.staged, shape.id_types, skip_bad=False)

    def install(self, shape: Shape) -> Shape:
        shape = schema.migrate.install(self.database, shape)
        users = "" if shape.guessed else f"{shape.user_type} user ids and "
        log.info("Made schema %r, with %s%s item ids.", self.database.schema, users, shape.item_type)
        return shape

    def refuse_a_mixture(self, wanted: Wanted, shape: Shape | None, columns: dict[str, str]) -> bool:
        """Returns whether the schema holds stars."""
        has_ratings = "rating" in columns
        if shape is None:
            return False
        if has_ratings and shape.counts_events:
            raise ItemCFError(
                f"Schema {self.database.schema!r} counts events, where even one star would count as a purchase. Load "
                "ratings into another --schema, or as events of the kinds like and dislike. If the column holds "
                "counts, name it with --amount."
            )
        are_first_amounts = not shape.counts_events and "amount" in columns and not are_totals(columns)
        with self.database.session() as session:
            has_stars = census.has_stars(session)
            would_add_to_values = are_first_amounts and census.has_values(session)
        if has_ratings or wanted.choices.get("rating") is False or wanted.is_told_of_events:
            return has_stars
        if has_stars:
            raise ItemCFError(
                "No rating column was found, and this schema holds ratings. Name the column with --rating, or pass "
                "--no-rating (rating=False) to store these rows as events beside the ratings."
            )
        if would_add_to_values:
            raise ItemCFError(
                f"So far each pair here has had one value, the latest. To keep it so, pass --rating "
                f"{columns['amount']!r}. To make the rows events, whose amounts add up, pass --amount "
                f"{columns['amount']!r}. That changes the schema for good."
            )
        return has_stars

    def _result(self, checked: Checked) -> Load:
        """Before anything is written. The skipped rows go to their file."""
        if not checked.rows:
            raise ItemCFError(
                f"{checked.staged.parts[0].table.label} has a header but no rows. There is nothing to load."
            )
        rejects = None
        if checked.skipped and (self.options.rejects or not self.options.dry_run):
            rejects = str(checked.staged.write_bad_rows(Path(self.options.rejects) if self.options.rejects else None))
        notices = [
            f"{table.label} was read as {table.encoding}. If that is wrong, pass --encoding."
            for table, _ in checked.staged.parts
            if table.encoding not in (None, UTF_8, self.options.encoding)
        ]
        first, roles = checked.staged.parts[0]
        notices += unused_column_notices(first.names, roles, first.sample)
        return Load(checked.rows, 0, checked.skipped, checked.columns, dict(checked.types), rejects, notices=notices)
