"""Loads the rows of a query on the same database. They never leave the server."""

from dataclasses import dataclass, replace

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.guess.columns import Choice, Wanted
from itemcf_db.inputs.guess.event_columns import are_totals, is_judged_by_values
from itemcf_db.inputs.guess.guests import BUSIEST, refuse_a_number_for_guests
from itemcf_db.inputs.guess.unused import unused_column_notices
from itemcf_db.inputs.table import SAMPLE_ROWS
from itemcf_db.jobs import intake, setup
from itemcf_db.jobs.intake import LoadOptions
from itemcf_db.results import Load
from itemcf_db.spellings import DEFAULT_KIND
from itemcf_db.store.connection.database import Database
from itemcf_db.store.sources.loading import load_items, load_query
from itemcf_db.store.sources.parsing import Parser
from itemcf_db.store.sources.query import NUMBERS, TEXTS, Query


@dataclass(frozen=True)
class QueryLoader:
    database: Database
    options: LoadOptions

    def ratings(self, text: str, **columns: Choice) -> Load:
        wanted = Wanted.ratings(None, **columns)
        query, roles = self.describe(text, wanted, "the query")
        names, shape = {role: query.names[at] for role, at in roles.items()}, intake.settled_shape(self.database)
        has_stars = intake.refuse_a_mixture(self.database, wanted, shape, names)
        guest = self.guest_of(query, roles, "the query")
        if not shape and self.options.dry_run:
            with self.database.transaction() as session:
                return Load(query.count(session), 0, 0, names, dict(query.shape(roles).id_types))
        shape = shape or intake.install(self.database, query.shape(roles))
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

    def items(self, text: str, **columns: Choice) -> Load:
        query, roles = self.describe(
            text, intake.wanted_items(self.database, self.options.header, columns), "the query"
        )
        names, item_type = {role: query.names[at] for role, at in roles.items()}, query.id_type(roles["item"])
        if self.options.dry_run and not setup.for_jobs(self.database):
            with self.database.transaction() as session:
                return Load(query.count(session), 0, 0, names, {"item": item_type}, table="items")
        parser = Parser(
            schema=self.database.schema,
            shape=intake.shape_for_items(self.database, item_type),
            query=query,
            roles=roles,
        )
        counts = load_items(self.database, parser, skip_bad=self.options.skip_bad, dry_run=self.options.dry_run)
        notices = unused_column_notices(query.names, roles, query.sample)
        return Load(*counts, names, {"item": parser.shape.item_type}, table="items", notices=notices)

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
