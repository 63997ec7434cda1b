"""Commands that put ratings in or take them out."""

from datetime import datetime
from typing import Any

import click

from itemcf_db.cli.options import command
from itemcf_db.cli.output import Output
from itemcf_db.ids import DEFAULT_KIND, ID_TYPES
from itemcf_db.recommender import Recommender
from itemcf_db.results import Load
from itemcf_db.store.exporting import RELATIONS

ROLES = ("user", "item", "rating", "time", "kind", "amount", "basket")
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


def report_load(out: Output, load: Load, dry_run: bool = False) -> None:
    taken = ", ".join(f"{role} = {name}" for role, name in load.columns.items())
    types = ", ".join(f"{role} ids are {kind}" for role, kind in load.id_types.items())
    outcome = "a dry run, so nothing was written" if dry_run else f"{load.written:,} new or changed"
    out.record(
        load,
        f"Columns: {taken}; {types}.",
        "No header was found, so the first row is data." if load.columns["item"].startswith("column ") else "",
        *load.notices,
        f"Read {load.rows:,} {load.table}: {outcome}.",
        f"Skipped {load.skipped:,} bad rows" + (f"; see {load.rejects}." if load.rejects else ".")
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


@command(*_column_options(*ROLES), *READING)
@click.argument("files", nargs=-1)
@click.option("--query", metavar="SQL", help="Load the rows of a query on the same database instead.")
@click.option("--no-rating", is_flag=True, help="The rows are events, such as purchases.")
@click.option("--no-time", is_flag=True, help="Ignore times.")
@click.option("--no-user", is_flag=True, help="The rows are guests' baskets.")
@click.option("--no-kind", is_flag=True, help="Take every event for a purchase.")
@click.option("--no-amount", is_flag=True, help="Count every event once.")
@click.option("--no-basket", is_flag=True, help="Ignore baskets.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark, where 1,234 could be either.")
@click.option("--dates", type=click.Choice(["day-first", "month-first", "year-first"]), help="How to read 01/02/03.")
def load(recommender: Recommender, out: Output, files: tuple[str, ...], **flags: Any) -> None:
    """Load ratings or events from FILES (- is standard input), all or nothing."""
    flags |= {role: False for role in ROLES if flags.pop(f"no_{role}", False)}
    report_load(out, recommender.load(list(files) or None, **flags), flags["dry_run"])


@command(*_column_options("item", "title", "tags", "available"), *READING)
@click.argument("files", nargs=-1, required=True)
def load_items(recommender: Recommender, out: Output, files: tuple[str, ...], **flags: Any) -> None:
    """Load titles, tags and availability from FILES."""
    report_load(out, recommender.load_items(list(files), **flags), flags["dry_run"])


@command(*_column_options("user", "item", "rating", "time"))
@click.argument("table", required=False)
@click.option("--stop", is_flag=True, help="Remove the triggers. The ratings stay.")
def follow(recommender: Recommender, out: Output, table: str | None, stop: bool, **columns: Any) -> None:
    """Copy your own TABLE, and keep the ratings in step with it."""
    if stop:
        stopped = recommender.unfollow()
        out.record({"stopped": stopped}, "Stopped following." if stopped else "No table was being followed.")
    elif table and columns["user"] and columns["item"]:
        report_load(out, recommender.follow(table, **columns))
    else:
        raise click.UsageError("Give TABLE with --user and --item, or --stop.")


@command(context_settings={"ignore_unknown_options": True})  # so that -1 is a rating
@click.argument("user")
@click.argument("item")
@click.argument("rating", type=float, default=1)
def rate(recommender: Recommender, out: Output, user: str, item: str, rating: float) -> None:
    """Add or replace one rating. With no RATING it is an event."""
    recommender.rate(user, item, rating)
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
    recommender.record(None if user == "-" else user, item, **event)
    out.record({"kind": event["kind"], "amount": event["amount"]}, f"Recorded a {event['kind']} of item {item}.")


@command()
@click.argument("user")
@click.argument("item")
def unrate(recommender: Recommender, out: Output, user: str, item: str) -> None:
    """Remove one rating, and any events that it was counted from."""
    removed = recommender.unrate(user, item)
    out.record({"removed": int(removed)}, "Removed." if removed else "There was no such rating.")


@command()
@click.argument("user")
def forget(recommender: Recommender, out: Output, user: str) -> None:
    """Delete USER's ratings and events now, and their influence at the next full build."""
    removed = recommender.forget_user(user)
    influence = "`itemcf refresh` removes their influence now; a worker does within ten minutes." if removed else ""
    out.record({"removed": removed}, f"Deleted {removed:,} ratings.", influence)


@command()
@click.argument("what", type=click.Choice(list(RELATIONS)))
@click.argument("file", default="-")
def export(recommender: Recommender, out: Output, what: str, file: str) -> None:
    """Write a table to a .csv or .parquet FILE, or to standard output."""
    rows = recommender.export(what, file)
    if file != "-":
        out.record({"rows": rows}, f"Wrote {rows:,} rows to {file}.")
