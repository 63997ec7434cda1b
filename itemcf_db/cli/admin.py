"""Commands about the schema and the server."""

import sys

import click

from itemcf_db import server
from itemcf_db.cli.options import command, connection_flag
from itemcf_db.cli.output import Output, counted
from itemcf_db.cli.setting_flags import described
from itemcf_db.recommender import Recommender
from itemcf_db.results import Status
from itemcf_db.store.connection import console
from itemcf_db.store.connection.database import Database


@command()
@click.option("--check", is_flag=True, help="Exit with status 1 if there is any problem.")
@click.option("--stale-after", type=float, default=3600, show_default=True, help="Seconds that a change may wait.")
def status(recommender: Recommender, out: Output, check: bool, stale_after: float) -> None:
    """Show the counts, the pending changes, the served model and any problems."""
    now = recommender.status(stale_after=stale_after)
    out.record(now, *(_summary(now) if now.user_type else []), *(f"Problem   {problem}" for problem in now.problems))
    if check and now.problems:
        sys.exit(1)


def _summary(now: Status) -> list[str]:
    model = "none yet. Run `itemcf build`."
    if now.build:
        settings, when = now.build.settings, now.build.finished_at
        model = f"{now.build.kind} {now.build.build_id} of {when:%Y-%m-%d %H:%M:%S %Z}"
        model += f", {described(settings)}, {settings['feedback']} feedback"
    pending = counted(now.pending_changes, "change")
    age = "" if now.pending_seconds is None else f", the oldest {now.pending_seconds:,.0f} s old"
    return [
        f"Schema    {now.schema} ({now.user_type} user ids, {now.item_type} item ids)",
        f"Ratings   {now.ratings:,} by {now.users:,} users of {now.items:,} items",
        f"Scale     {now.scale[0]:g} to {now.scale[1]:g}" if now.scale else "",
        f"Model     {model}",
        f"Pending   {pending}{age}",
        f"Worker    last seen at {now.worker_seen_at:%Y-%m-%d %H:%M:%S %Z}" if now.worker_seen_at else "",
        f"Deferred  {now.deferred_changes:,} changes to much-rated items" if now.deferred_changes else "",
        f"Follows   {now.following}" if now.following else "",
        f"Follows   {now.following_items}, for items" if now.following_items else "",
        f"Unusable  {now.unusable_rows:,} followed rows; `followed.unusable` has each source's"
        if now.unusable_rows
        else "",
    ]


@command()
@click.argument("role")
@click.option("--read", is_flag=True, help="Query the ratings and the model.")
@click.option("--write", is_flag=True, help="Also change ratings and items.")
def grant(recommender: Recommender, out: Output, role: str, read: bool, write: bool) -> None:
    """Give ROLE access."""
    recommender.grant(role, read=read, write=write)
    rights = "read and write" if write else "read"
    out.record({"role": role, "write": write}, f"{role} can now {rights} {recommender.schema!r}.")


@command()
@click.argument("query", required=False)
def sql(recommender: Recommender, out: Output, query: str | None) -> None:
    """Run one QUERY, or open psql."""
    database = Database(connection_flag("url"), recommender.schema)
    if query is None:
        console.become_psql(database)
    if query.lstrip().startswith("\\"):
        raise click.UsageError("That is a command of psql, which `itemcf sql` opens when it has no QUERY.")
    names, rows, outcome = console.run_query(database, query)
    if names:
        out.grid(names, rows)
    else:
        out.say(outcome)


@command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def drop(recommender: Recommender, out: Output, yes: bool) -> None:
    """Delete the recommender, with its ratings."""
    now = recommender.status()
    if now.user_type is None:
        out.record({"dropped": False}, f"There is no recommender in schema {now.schema!r}.")
        return
    if not yes and sys.stdin.isatty():
        click.confirm(f"Delete {now.schema!r} and its {now.ratings:,} ratings?", abort=True, err=True)
    kept = recommender.drop()
    yours = f"The schema stays, because it holds your own {', '.join(kept)}." if kept else ""
    out.record({"dropped": True, "kept": kept}, f"Dropped {now.schema!r}.", yours)


@click.group()
def db() -> None:
    """Manage the private PostgreSQL, which is used when there is no URL."""


@db.command()
def start() -> None:
    """Start it. It stays up until `stop`."""
    server.private.PrivateServer().connect().close()
    click.echo("The private PostgreSQL is running.")


@db.command()
def stop() -> None:
    """Stop it. Its data stays."""
    click.echo(
        "Stopped the private PostgreSQL."
        if server.private.PrivateServer().stop()
        else "The private PostgreSQL is not running."
    )


@db.command()
def url() -> None:
    """Print its address, starting it if need be."""
    private = server.private.PrivateServer()
    private.connect().close()
    click.echo(private.url)


@db.command()
def upgrade() -> None:
    """Move its data to the newest PostgreSQL on this machine."""
    old_copy = server.private.PrivateServer().upgrade()
    click.echo(
        f"Upgraded. Delete the old copy when you like: {old_copy}"
        if old_copy
        else "There is no newer PostgreSQL to move to."
    )
