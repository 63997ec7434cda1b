"""Turns the server's errors into ours, whichever driver brought them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

from psycopg import errors
from sqlalchemy import exc

from itemcf_db.errors import ConnectionLost, ItemCFError, TableBusy

WAYS_OUT = {
    errors.InsufficientPrivilege.sqlstate: (
        "Ask the schema's owner to run this. `itemcf grant ROLE --read` allows answers, and `--write` writes, but "
        "neither allows builds."
    ),
    errors.ReadOnlySqlTransaction.sqlstate: "This job writes, so point it at the primary server.",
    errors.LockNotAvailable.sqlstate: "Another transaction is holding the table. Try again when it has ended.",
    errors.InvalidSchemaName.sqlstate: "Check the schema's name, or first load ratings with `itemcf load FILE`.",
}


class Report(NamedTuple):
    sqlstate: str | None
    message: str | None
    detail: str | None = None
    constraint: str | None = None


def explain(error: Exception, *, lost: bool = False) -> ItemCFError:
    found = report(error)
    message, way_out = found.message or str(driver_error(error)), WAYS_OUT.get(found.sqlstate)
    if lost:
        first_line = message.partition("\n")[0]
        return ConnectionLost(f"The connection to PostgreSQL was lost: {first_line}. Try again.")
    if found.constraint == "rating_is_on_the_scale":
        message = "The rating is outside the declared scale"
        way_out = "Correct it, or change the scale with `itemcf init --scale LOW HIGH`."
    kind = TableBusy if found.sqlstate == errors.LockNotAvailable.sqlstate else ItemCFError
    return kind(" ".join(part.rstrip(".") + "." for part in (message, found.detail, way_out) if part))


def report(error: Exception) -> Report:
    cause: Any = driver_error(error)
    if diag := getattr(cause, "diag", None):  # psycopg and psycopg2
        return Report(diag.sqlstate, diag.message_primary, diag.message_detail, diag.constraint_name)
    if cause.args and isinstance(cause.args[0], dict):  # pg8000
        return Report(*map(cause.args[0].get, "CMDn"))
    names = ("sqlstate", "message", "detail", "constraint_name")  # asyncpg, under SQLAlchemy's wrapping
    return Report(*(getattr(cause.__cause__, name, None) for name in names))


def is_of_something_missing(error: ItemCFError) -> bool:
    missing = errors.UndefinedFunction.sqlstate, errors.UndefinedTable.sqlstate
    return isinstance(error.__cause__, Exception) and report(error.__cause__).sqlstate in missing


def driver_error(error: Exception) -> Exception:
    return cast(Exception, error.orig) if isinstance(error, exc.DBAPIError) else error


@contextmanager
def refusing_broken_text() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        raise ItemCFError(f"{error.object!r:.80} is not valid Unicode. Check how it was decoded.") from None
