"""Checks what callers pass, before anything is sent."""

from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from numbers import Integral
from typing import Any, TypedDict

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import Id, IdType, to_ids
from itemcf_db.spellings import MAX_KIND_BYTES, MAX_RATING


class ItemFilters(TypedDict, total=False):
    include: Iterable[Id] | None
    exclude: Iterable[Id] | None
    tags: Iterable[str] | None
    exclude_tags: Iterable[str] | None
    max_per_cluster: int | None


class FilledFilters(ItemFilters, total=False):
    fill: bool


class Filters(FilledFilters, total=False):
    rank_by: str


class UserFilters(Filters, total=False):
    repeats: str
    basket: Iterable[Id] | None


def for_list(n: int, filters: Mapping[str, Any], item_type: IdType, *, known: type) -> dict[str, Any]:
    """The SQL function's arguments. Those left out keep its defaults."""
    if unknown := sorted(filters.keys() - known.__annotations__.keys()):
        raise ItemCFError(f"There is no filter {unknown[0]!r}. The filters are: {', '.join(known.__annotations__)}.")
    given = {name: _filter(name, value, item_type) for name, value in filters.items() if value is not None}
    return {"n": count(n, "n")} | given


def count(value: Any, name: str, least: int = 0) -> int:
    if not isinstance(value, Integral) or not least <= int(value) < 2**31:
        raise ItemCFError(f"{name} must be a whole number from {least} to 2,147,483,647, not {value!r}.")
    return int(value)


def number(value: Any, name: str) -> float:
    try:
        if abs(float(value)) <= MAX_RATING:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ItemCFError(f"The {name} must be a finite number, at most {MAX_RATING:g} in size, not {value!r}.")


def moment(value: Any, name: str) -> datetime:
    """A time with no zone is UTC, and a date is its first moment."""
    if isinstance(value, date) and not isinstance(value, datetime):
        value = datetime(value.year, value.month, value.day)
    if not isinstance(value, datetime):
        raise ItemCFError(f"{name} must be a datetime, not {value!r}.")
    return value.replace(tzinfo=value.tzinfo or UTC)


def kind(value: Any) -> str:
    if not isinstance(value, str) or "\0" in value or not 0 < len(value.encode(errors="replace")) <= MAX_KIND_BYTES:
        raise ItemCFError(f"A kind is text of 1 to {MAX_KIND_BYTES} bytes, such as 'view', not {value!r:.80}.")
    return value


def scale(value: Any) -> tuple[float, float]:
    ends = [number(end, "end of the scale") for end in value] if isinstance(value, Iterable) else []
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ItemCFError(f"The scale must be two numbers, lowest first, not {value!r}.")
    return ends[0], ends[1]


def _filter(name: str, value: Any, item_type: IdType) -> Any:
    if name in ("include", "exclude", "basket"):
        return to_ids(value, item_type, "item")
    if name in ("tags", "exclude_tags"):
        is_one = isinstance(value, str) or not isinstance(value, Iterable)
        return [str(value)] if is_one else [str(tag) for tag in value]
    if name == "max_per_cluster":
        return count(value, name, least=1)
    if name == "fill":
        if value not in (True, False):
            raise ItemCFError(f"fill must be True or False, not {value!r:.80}.")
        return bool(value)
    return value
