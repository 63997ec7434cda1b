"""The three id types, and the check that a caller's id fits one."""

import re
from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral, Real
from typing import Any, Literal
from uuid import UUID

from itemcf_db.errors import ItemCFError

IdType = Literal["bigint", "text", "uuid"]
Id = int | str | UUID

ID_TYPES = ("bigint", "text", "uuid")
MAX_ID_BYTES = 1000
INTEGER_PATTERN = r"0|-?[1-9][0-9]{0,18}"
UUID_PATTERN = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def misfit(role: str, id_type: IdType) -> str:
    """The way out when an id is of the wrong type."""
    return (
        f"This schema's {role} ids are {id_type}, so check the id. Ids of any spelling need a new schema, made with "
        f"`itemcf init --schema NAME --{role}-type text`."
    )


def to_id(value: Any, id_type: IdType, role: str) -> Id:
    if type(value) is int and id_type == "bigint" and -(2**63) <= value < 2**63:
        return value
    text = _as_text(value)
    if not text or "\0" in text or len(text.encode(errors="replace")) > MAX_ID_BYTES:
        raise ItemCFError(
            f"{value!r:.80} is no {role} id. Give an integer, a UUID or text of 1 to {MAX_ID_BYTES:,} bytes."
        )
    if id_type == "text":
        return text
    text = as_in_a_file(text)
    if id_type == "uuid" and re.fullmatch(UUID_PATTERN, text.lower()):
        return UUID(text)
    if id_type == "bigint" and re.fullmatch(INTEGER_PATTERN, text) and -(2**63) <= int(text) < 2**63:
        return int(text)
    raise ItemCFError(f"The {role} id {text!r} does not fit. {misfit(role, id_type)}")


def as_in_a_file(text: str) -> str:
    """An id as a load reads it: with no spaces around it, nor the .0 that a frame gives a whole number."""
    return re.sub(r"^(-?[0-9]{1,15})[.]0$", r"\1", text.strip())


def to_ids(values: Iterable[Any], id_type: IdType, role: str) -> list[Id]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise ItemCFError(f"Expected a list of {role} ids, not {values!r:.80}. Put one id in brackets.")
    return [to_id(value, id_type, role) for value in values]


def those_that_fit(values: Iterable[Any], id_type: IdType) -> list[Id]:
    fitting = []
    for value in values:
        with suppress(ItemCFError):
            fitting.append(to_id(value, id_type, "item"))
    return fitting


def _as_text(value: Any) -> str | None:
    if isinstance(value, bool):
        return None
    if isinstance(value, str | UUID | Integral):
        return str(value)
    # Frames turn integers into floats; past 2**53 that has already lost digits.
    if isinstance(value, Real) and float(value).is_integer() and abs(float(value)) < 2**53:
        return str(int(float(value)))
    return None
