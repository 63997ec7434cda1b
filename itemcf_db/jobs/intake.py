"""What every load and `follow` share: the options, and whether the schema can take the rows."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import IdType, those_that_fit
from itemcf_db.inputs.guess.columns import Choice, Wanted
from itemcf_db.inputs.guess.event_columns import are_totals
from itemcf_db.inputs.options import ReadOptions
from itemcf_db.jobs import setup
from itemcf_db.store import schema
from itemcf_db.store.connection.database import Database
from itemcf_db.store.ratings import census
from itemcf_db.store.schema.shape import Shape

log = logging.getLogger("itemcf_db")


@dataclass(frozen=True, kw_only=True)
class LoadOptions(ReadOptions):
    header: bool | None = None
    rejects: str | Path | None = None
    dry_run: bool = False


def settled_shape(database: Database) -> Shape | None:
    shape = setup.for_jobs(database)
    return None if shape and shape.guessed else shape


def wanted_items(database: Database, header: bool | None, columns: dict[str, Choice]) -> Wanted:
    def count_rated(values: list[str]) -> int:
        if not (shape := settled_shape(database)):
            return 0
        with database.session() as session:
            return census.count_rated(session, those_that_fit(values, shape.item_type))

    return replace(Wanted.items(header, **columns), count_rated=count_rated)


def shape_for_items(database: Database, item_type: IdType) -> Shape:
    return setup.for_jobs(database) or install(database, Shape(item_type, item_type, guessed=True))


def install(database: Database, shape: Shape) -> Shape:
    shape = schema.migrate.install(database, shape)
    users = "" if shape.guessed else f"{shape.user_type} user ids and "
    others = [name for (name,) in database.fetch(database.answers.recommenders) if name != database.schema]
    beside = f" Other recommenders here: {', '.join(others):.200}." if others else ""
    log.info("Made schema %r, with %s%s item ids.%s", database.schema, users, shape.item_type, beside)
    return shape


def refuse_a_mixture(database: Database, wanted: Wanted, shape: Shape | None, columns: dict[str, str]) -> bool:
    """Returns whether the schema holds stars."""
    has_ratings = "rating" in columns
    if shape is None:
        return False
    if has_ratings and shape.counts_events:
        raise ItemCFError(
            f"Schema {database.schema!r} counts events, where even one star would count as a purchase. Load "
            "ratings into another --schema, or as events of the kinds like and dislike. If the column holds "
            "counts, name it with --amount."
        )
    are_first_amounts = not shape.counts_events and "amount" in columns and not are_totals(columns)
    with database.session() as session:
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
