"""Commands that put ratings in or take them out."""

from datetime import datetime
from typing import Any

import click

from itemcf_db.cli import naming
from itemcf_db.cli.options import command
from itemcf_db.cli.output import Output, counted
from itemcf_db.ids import ID_TYPES
from itemcf_db.recommender import Recommender
from itemcf_db.results import Load
from itemcf_db.spellings import DATE_ORDERS, DEFAULT_KIND
from itemcf_db.store.exporting import RELATIONS

ROLES = ("user", "item", "rating", "time", "kind", "amount", "basket")
OPTIONAL_ROLES = tuple(role for role in ROLES if role != "item")
ITEM_ROLES = ("item", "title", "tags", "available", "boost")
WITHOUT = {
    "user": "The rows are guests' baskets.",
    "rating": "The rows are events, such as purchases.",
    "time": "Ignore times.",
    "kind": "Take every event for a purchase.",
    "amount": "Count every event once.",
    "basket": "Ignore baskets.",
    "available": "Ignore availability and stock.",
}
DATES = click.Option(["--dates"], type=click.Choice(DATE_ORDERS), help="How to read 01/02/03.")
GUEST = click.Option(["--guest"], metavar="ID", help="The user id, such as 0, that stands for every guest; or none.")
READING = (
    click.Option(["--header/--no-header"], default=None, help="Whether the first row names the columns."),
    click.Option(["--encoding"], help="For text that is not UTF-8, UTF-16 or Windows-1252."),
    click.Option(["--skip-bad"], is_flag=True, help="Load the good rows, and write the bad ones to a file."),
    click.Option(["--rejects"], metavar="FILE", help="That file. Default: itemcf-rejects.csv."),
    click.Option(["--dry-run"], is_flag=True, help="Check everything and write nothing."),
)


def _column_options(*roles: str) -> list[click.Option]:
    return [
        click.Option([f"--{role}"], metavar="COLUMN", help=f"The {role} column: a name or a position.")
        for role in roles
    ]


def _leaving_out(*roles: str) -> list[click.Option]:
    return [click.Option([f"--no-{role}"], is_flag=True, help=WITHOUT[role]) for role in roles]


def _as_keywords(flags: dict[str, Any]) -> dict[str, Any]:
    """--no-time is time=False."""
    kept = {name: value for name, value in flags.items() if not name.startswith("no_")}
    return kept | {role: False for role in WITHOUT if flags.get(f"no_{role}")}


def report_load(out: Output, load: Load, dry_run: bool = False) -> None:
    taken = ", ".join(f"{role} = {name}" for role, name in load.columns.items())
    types = ", ".join(f"{role} ids are {kind}" for role, kind in load.id_types.items())
    written = f"{load.written:,} {'added' if load.table == 'events' else 'new or changed'}"
    outcome = "a dry run, so nothing was written" if dry_run else written
    out.record(
        load,
        f"Columns: {taken}; {types}.",
        "No header was found, so the first row is data." if load.columns["item"].startswith("column ") else "",
        *load.notices,
        f"Read {counted(load.rows, 'row')} of {load.table}: {outcome}.",
        f"Skipped {counted(load.skipped, 'bad row')}" + (f"; see {load.rejects}." if load.rejects else ".")
        if load.skipped
        else "",
    )


@command()
@click.option("--user-type", type=click.Choice(ID_TYPES), help="Default: bigint.")
@click.option("--item-type", type=click.Choice(ID_TYPES), help="Default: bigint.")
@click.option("--scale", type=(float, float), metavar="LOW HIGH", help="Refuse ratings outside this range from now on.")
def init(recommender: Recommender, out: Output, **flags: Any) -> None:
    """Make an empty schema, as a first `load` does, or declare the scale of one in use."""
    recommender.init(**flags)
    out.record({"schema": recommender.schema}, f"Schema {recommender.schema!r} is ready.")


@command(*_column_options(*ROLES), *_leaving_out(*OPTIONAL_ROLES), DATES, GUEST, *READING)
@click.argument("files", nargs=-1)
@click.option("--query", metavar="SQL", help="Load the rows of a query on the same database instead.")
@click.option("--wide", is_flag=True, help="A row for each user, and a column for each item.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark, where 1,234 could be either.")
def load(recommender: Recommender, out: Output, files: tuple[str, ...], **flags: Any) -> None:
    """Load ratings or events from FILES (- is standard input), all or nothing."""
    report_load(out, recommender.load(list(files) or None, **_as_keywords(flags)), flags["dry_run"])


@command(*_column_options(*ITEM_ROLES), *READING, *_leaving_out("available"))
@click.argument("files", nargs=-1)
@click.option("--query", metavar="SQL", help="Load the rows of a query on the same database instead.")
def load_items(recommender: Recommender, out: Output, files: tuple[str, ...], **flags: Any) -> None:
    """Load titles, tags and availability from FILES."""
    report_load(out, recommender.load_items(list(files) or None, **_as_keywords(flags)), flags["dry_run"])


@command(*_column_options(*ROLES), *_leaving_out(*OPTIONAL_ROLES), DATES, GUEST)
@click.argument("table", required=False)
@click.option("--query", metavar="SQL", help="Follow the rows of a query instead.")
@click.option("--stop", is_flag=True, help="Stop following anything. What came from it stays.")
def follow(recommender: Recommender, out: Output, stop: bool, **flags: Any) -> None:
    """Keep the ratings or events in step with your own TABLE or view."""
    if stop:
        _report_stop(out, recommender.unfollow())
    else:
        report_load(out, recommender.follow(**_as_keywords(flags)))


@command(*_column_options(*ITEM_ROLES), *_leaving_out("available"))
@click.argument("table", required=False)
@click.option("--query", metavar="SQL", help="Follow the rows of a query instead.")
@click.option("--stop", is_flag=True, help="Stop following the catalogue. The items stay.")
def follow_items(recommender: Recommender, out: Output, stop: bool, **flags: Any) -> None:
    """Keep titles, tags and availability in step with your own TABLE or view."""
    if stop:
        _report_stop(out, recommender.unfollow(only_items=True))
    else:
        report_load(out, recommender.follow_items(**_as_keywords(flags)))


def _report_stop(out: Output, stopped: bool) -> None:
    out.record({"stopped": stopped}, "Stopped following." if stopped else "No table was being followed.")


@command()
def sync(recommender: Recommender, out: Output) -> None:
    """Compare with the followed sources in full, and mend what differs."""
    done = recommender.sync()
    out.record(done, f"Read {done.rows:,} rows again, and changed {done.items:,} items.")
    if done.problems:
        raise click.exceptions.Exit(1)


@command(context_settings={"ignore_unknown_options": True})  # so that -1 is a rating
@click.argument("user")
@click.argument("item")
@click.argument("rating", type=float, default=1)
def rate(recommender: Recommender, out: Output, user: str, item: str, rating: float) -> None:
    """Add or replace one rating. With no RATING it is an event."""
    recommender.rate(user, naming.item_to_write(recommender, item), rating)
    out.record({"rating": rating}, f"User {user} rates item {item} {rating:g}.")


@command()
@click.argument("user")
@click.argument("item")
@click.option("--kind", default=DEFAULT_KIND, show_default=True, help="Such as view, cart, like, dislike or return.")
@click.option("--amount", type=float, default=1, show_default=True)
@click.option("--happened-at", type=datetime.fromisoformat, metavar="TIME", help="An ISO time. Default: now.")
@click.option("--basket", metavar="ID", help="The order that it belongs to.")
def record(recommender: Recommender, out: Output, user: str, item: str, **event: Any) -> None:
    """Add one event. For a guest, give - as USER, and a --basket."""
    recommender.record(naming.user_or_guest(user), naming.item_to_write(recommender, item), **event)
    kind, amount = event["kind"], event["amount"]
    out.record({"kind": kind, "amount": amount}, f"Recorded the {kind} of item {item}, with the amount {amount:g}.")


@command()
@click.argument("user")
@click.argument("item")
def unrate(recommender: Recommender, out: Output, user: str, item: str) -> None:
    """Remove one rating, and any events that it was counted from."""
    removed = recommender.unrate(user, naming.item_to_write(recommender, item))
    out.record({"removed": int(removed)}, "Removed." if removed else "There was no such rating.")


@command()
@click.argument("user")
def forget(recommender: Recommender, out: Output, user: str) -> None:
    """Delete USER's ratings and events now, and their influence at the next full build."""
    removed = recommender.forget_user(user)
    influence = "`itemcf refresh` removes their influence now; a worker does within ten minutes." if removed else ""
    out.record(
        {"removed": removed},
        f"Deleted {removed:,} ratings, and any events. Following takes no more of theirs.",
        influence,
    )


@command()
@click.argument("what", type=click.Choice(list(RELATIONS)))
@click.argument("file", default="-")
def export(recommender: Recommender, out: Output, what: str, file: str) -> None:
    """Write a table to a .csv or .parquet FILE, or to standard output."""
    out.refuse_json_for(file)
    rows = recommender.export(what, file)
    if file != "-":
        out.record({"rows": rows}, f"Wrote {rows:,} rows to {file}.")
