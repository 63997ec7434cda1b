"""What the commands share: connection flags, output flags and a Recommender."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from itemcf_db.cli.output import Output, progress_bar
from itemcf_db.recommender import Recommender

CONNECTION: list[click.Parameter] = [
    click.Option(["--url"], help="PostgreSQL to use. Default: ITEMCF_DATABASE_URL, or else the private server."),
    click.Option(["--schema"], help="Default: ITEMCF_SCHEMA, or else itemcf."),
]
FORMATS = [
    click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."),
    click.Option(["--csv", "as_csv"], is_flag=True, help="Print CSV."),
]
Decorator = Callable[[Callable[..., None]], click.Command]


def connection_flag(name: str) -> str | None:
    """--url and --schema may come before the command or after it."""
    context = click.get_current_context()
    return context.params.get(name) or context.find_root().params.get(name)


def command(*extra: click.Parameter, **settings: Any) -> Decorator:
    """A command whose function takes a Recommender and an Output, then its own flags."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(url: str | None, schema: str | None, as_json: bool, as_csv: bool, **flags: Any) -> None:
            with (
                progress_bar() as bar,
                Recommender(connection_flag("url"), connection_flag("schema"), progress=bar.report) as recommender,
            ):
                function(recommender, Output(_format(as_json, as_csv), bar), **flags)

        made: click.Command = click.command(function.__name__.replace("_", "-"), **settings)(run)
        made.params += [*extra, *FORMATS, *CONNECTION]
        return made

    return decorate


def _format(as_json: bool, as_csv: bool) -> str:
    if as_json:
        return "json"
    return "csv" if as_csv else "table"


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed."""
    context = click.get_current_context()
    typed = click.core.ParameterSource.COMMANDLINE
    return {name: value for name, value in flags.items() if context.get_parameter_source(name) == typed}
