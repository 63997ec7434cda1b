"""The `itemcf` command: parse, call, print."""

import importlib
import logging
import sys
from typing import Any

import click

from itemcf_db.cli.options import CONNECTION
from itemcf_db.errors import ItemCFError
from itemcf_db.safe_text import for_terminal

MODULES = {
    "demo": "demo",
    "data": "init load load-items follow follow-items sync rate record unrate forget export",
    "model": "build builds refresh worker",
    "evaluation": "evaluate compare tune report",
    "answers": "predict recommend bought-together trending similar audience find-items clusters tags explain",
    "admin": "status grant sql db drop",
}
COMMANDS = {command: module for module, commands in MODULES.items() for command in commands.split()}


class LazyGroup(click.Group):
    """Imports only the command that is run, so that `itemcf predict` starts fast."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        return getattr(importlib.import_module(f"itemcf_db.cli.{COMMANDS[cmd_name]}"), cmd_name.replace("-", "_"))

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            print(end="", flush=True)  # a full disk shows only now
        except BrokenPipeError:
            raise  # click ends quietly
        except (ItemCFError, OSError) as error:
            raise click.ClickException("\n".join(map(for_terminal, str(error).split("\n")))) from None


class StandardErrorLog(logging.Handler):
    """Looks stderr up for each line, since a progress bar swaps it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        print(for_terminal(self.format(record)), file=sys.stderr, flush=True)


@click.group(cls=LazyGroup, params=CONNECTION, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="itemcf-db")
def main(url: str | None, schema: str | None) -> None:
    """Item-based collaborative filtering that lives in PostgreSQL. Start with `itemcf demo`."""
    log = logging.getLogger("itemcf_db")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [StandardErrorLog()], False
    if hasattr(sys.stdout, "reconfigure"):  # a title must not crash a terminal that cannot show it
        sys.stdout.reconfigure(errors="backslashreplace")
