"""What a caller may say about how a source is to be read."""

from dataclasses import dataclass

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.guess.guests import NO_GUEST
from itemcf_db.spellings import DATE_ORDERS


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    dates: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    guest: int | str | None = None
    wide: bool = False
    skip_bad: bool = False
    scale: tuple[float, float] | None = None

    @property
    def guest_id(self) -> str | None:
        return None if self.guest in (None, NO_GUEST) else str(self.guest)

    def __post_init__(self) -> None:
        if self.dates not in (None, *DATE_ORDERS):
            raise ItemCFError(f"dates must be day-first, month-first or year-first, not {self.dates!r}.")
        if self.decimal not in (None, "point", "comma"):
            raise ItemCFError(f"decimal must be point or comma, not {self.decimal!r}.")
