"""Checks a file or a frame whole, makes the schema if need be, and then writes."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.check.checked import Checked, check
from itemcf_db.inputs.formats.text import UTF_8
from itemcf_db.inputs.guess.columns import Choice, Wanted
from itemcf_db.inputs.guess.event_columns import are_totals
from itemcf_db.inputs.guess.unused import unused_column_notices
from itemcf_db.inputs.reading import read
from itemcf_db.jobs import intake, setup
from itemcf_db.jobs.intake import LoadOptions
from itemcf_db.progress import Progress
from itemcf_db.results import Load
from itemcf_db.store.connection.database import Database
from itemcf_db.store.events.loading import Manifest, write_events
from itemcf_db.store.events.tally import EventTally
from itemcf_db.store.ratings import loading
from itemcf_db.store.schema.shape import Shape


@dataclass(frozen=True)
class Loader:
    database: Database
    progress: Progress
    options: LoadOptions

    def ratings(self, source: Any, **columns: Choice) -> Load:
        has_header = True if self.options.wide and self.options.header is None else self.options.header
        wanted = Wanted.ratings(has_header, **columns)
        shape = intake.settled_shape(self.database)
        with self._read(source, wanted, shape) as checked:
            result, has_ratings = self._result(checked), "rating" in checked.columns
            has_stars = intake.refuse_a_mixture(self.database, wanted, shape, checked.columns)
            tally = EventTally.of([] if has_ratings else checked.tally())
            if not self.options.dry_run:
                shape = shape or intake.install(self.database, Shape(checked.types["user"], checked.types["item"]))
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
        with self._read(source, intake.wanted_items(self.database, self.options.header, columns), shape) as checked:
            result = replace(self._result(checked), table="items")
            if self.options.dry_run:
                return result
            checked = self._in_types_of(shape or intake.shape_for_items(self.database, checked.types["item"]), checked)
            given = [role for role in checked.columns if role != "item"]
            written = loading.write_items(self.database, checked.items(given), given)
        return replace(result, written=written, id_types=dict(checked.types))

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
