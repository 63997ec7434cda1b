"""Commands about the schema and the server."""

import sys

import click

from itemcf_db.cli.options import command, connection_flag
from itemcf_db.cli.output import Output
from itemcf_db.recommender import Recommender
from itemcf_db.store import console
from itemcf_db.store.database import Database
from itemcf_db.store.private_server import PrivateServer


@command()
def status(recommender: Recommender, out: Output) -> None:
    """Show the counts, the pending changes and the served model."""
    now = recommender.status()
    if now.user_type is None:
        out.record(now, f"There is no recommender in schema {now.schema!r}. Start with `itemcf load FILE`.")
        return
    model = "none yet. Run `itemcf build`."
    if now.build:
        settings, when = now.build.settings, now.build.finished_at
        model = f"{now.build.kind} {now.build.build_id} of {when:%Y-%m-%d %H:%M:%S %Z}"
        model += f", preset {settings['preset']}, {settings['feedback']} feedback"
    age = "" if now.pending_seconds is None else f", the oldest {now.pending_seconds:,.0f} s old"
    out.record(
        now,
        f"Schema    {now.schema} ({now.user_type} user ids, {now.item_type} item ids)",
        f"Ratings   {now.ratings:,} by {now.users:,} users of {now.items:,} items",
        f"Model     {model}",
        f"Pending   {now.pending_changes:,} change{'s' * (now.pending_changes != 1)}{age}",
        f"Deferred  {now.deferred_changes:,} changes to much-rated items" if now.deferred_changes else "",
        f"Follows   {now.following}, with {now.unusable_rows:,} unusable rows" if now.following else "",
    )


@command()
@click.argument("role")
@click.option("--read", is_flag=True, help="Query the ratings and the model.")
@click.option("--write", is_flag=True, help="Also change ratings and items.")
def grant(recommender: Recommender, out: Output, role: str, read: bool, write: bool) -> None:
    """Give ROLE access."""
    recommender.grant(role, read=read, write=write)
    out.record({"role": role, "write": write}, f"{role} can now read{' and write' * write} {recommender.schema!r}.")


@command()
@click.argument("query", required=False)
def sql(recommender: Recommender, out: Output, query: str | None) -> None:
    """Run one QUERY, or open psql."""
    database = Database(connection_flag("url"), recommender.schema)
    if query is None:
        console.become_psql(database)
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
    PrivateServer().connect().close()
    click.echo("The private PostgreSQL is running.")


@db.command()
def stop() -> None:
    """Stop it. Its data stays."""
    click.echo(
        "Stopped the private PostgreSQL." if PrivateServer().stop() else "The private PostgreSQL is not running."
    )


@db.command()
def url() -> None:
    """Print its address, starting it if need be."""
    server = PrivateServer()
    server.connect().close()
    click.echo(server.url)


@db.command()
def upgrade() -> None:
    """Move its data to the newest PostgreSQL on this machine."""
    old_copy = PrivateServer().upgrade()
    click.echo(
        f"Upgraded. Delete the old copy when you like: {old_copy}"
        if old_copy
        else "There is no newer PostgreSQL to move to."
    )
