"""Turns the server's errors into ours."""

from typing import cast

import psycopg
from psycopg import errors
from sqlalchemy import exc

from itemcf_db.errors import ConnectionLost, ItemCFError, TableBusy

WAYS_OUT: dict[type[psycopg.Error], str] = {
    errors.InsufficientPrivilege: "Ask the schema's owner to run this, or `itemcf grant ROLE --read` or `--write`.",
    errors.ReadOnlySqlTransaction: "This job writes, so point it at the primary server.",
    errors.LockNotAvailable: "Another transaction is holding the table. Try again when it has ended.",
    errors.InvalidSchemaName: "Load ratings first with `itemcf load FILE`, or check --schema.",
}


def explain(error: psycopg.Error, *, lost: bool = False) -> ItemCFError:
    message = error.diag.message_primary or str(error)
    if lost:
        return ConnectionLost(f"The connection to PostgreSQL was lost: {message.splitlines()[0]}. Try again.")
    way_out = WAYS_OUT.get(type(error))
    if error.diag.constraint_name == "rating_is_on_the_scale":
        message = "The rating is outside the declared scale"
        way_out = "Correct it, or change the scale with `itemcf init --scale LOW HIGH`."
    parts = (message, error.diag.message_detail, way_out)
    kind = TableBusy if isinstance(error, errors.LockNotAvailable) else ItemCFError
    return kind(" ".join(part.rstrip(".") + "." for part in parts if part))


def driver_error(error: exc.DBAPIError | psycopg.Error) -> psycopg.Error:
    return cast(psycopg.Error, error.orig) if isinstance(error, exc.DBAPIError) else error
