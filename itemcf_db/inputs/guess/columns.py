"""Which column is which."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.guess import positions
from itemcf_db.inputs.guess import vocabulary as usual
from itemcf_db.inputs.guess.names import Header
from itemcf_db.inputs.guess.vocabulary import EVENT_NAMES, NUMBER, column_values, mostly, plain_name

Choice = str | int | bool | None


@dataclass(frozen=True)
class Wanted:
    """The roles to find, their usual names, and what the caller chose."""

    kind: str
    names: dict[str, list[str]]
    required: tuple[str, ...]
    choices: dict[str, Choice]
    header: bool | None = None
    count_rated: Callable[[list[str]], int] = lambda _: 0
    """How many of these ids are of items that somebody has rated."""

    @classmethod
    def ratings(cls, header: bool | None = None, **choices: Choice) -> "Wanted":
        """Ratings or events."""
        names = {"user": usual.USER, "item": usual.ITEM, "rating": usual.RATING, "time": usual.TIME}
        return cls("ratings", names | EVENT_NAMES, ("user", "item"), choices, header)

    @classmethod
    def pairs(cls) -> "Wanted":
        return cls.ratings(None, **dict.fromkeys(("rating", "time", *EVENT_NAMES), False))

    @classmethod
    def items(cls, header: bool | None = None, **choices: Choice) -> "Wanted":
        names = {"item": usual.ITEM_KEY, "title": usual.TITLE, "tags": usual.TAGS, "available": usual.AVAILABLE}
        names |= {"boost": ["boost"]}
        return cls("items", names, ("item",), choices, header)

    def recognised(self, cells: Sequence[str]) -> int:
        """How many roles these cells name, were they the header."""
        plain = set(map(plain_name, cells))
        chosen = {role: plain_name(name) for role, name in self.choices.items() if isinstance(name, str)}
        named = {role for role, name in chosen.items() if name in plain and not name.isdecimal()}
        return sum(role in named or not plain.isdisjoint(names) for role, names in self.names.items())

    def assign(self, label: str, names: list[str] | None, width: int, sample: list[list[str]]) -> dict[str, int]:
        """The column of each role that has one."""
        roles = {
            role: _chosen(label, role, choice, names, width)
            for role, choice in self.choices.items()
            if choice is not None and choice is not False and not (role == "kind" and self.one_kind(names))
        }
        if "rating" in roles and (roles.keys() & EVENT_NAMES or self.one_kind(names)):
            raise ItemCFError("A row is a rating or an event. Give --rating, or else --kind, --amount and --basket.")
        if len(set(roles.values())) < len(roles):
            raise ItemCFError(f"One column of {label} was given for two things. Give each its own.")
        open_roles = [role for role in self.names if self.choices.get(role) is None]
        if self.is_told_of_events:
            open_roles = [role for role in open_roles if role != "rating"]
        columns = [column_values(sample, at) for at in range(width)]
        if names is None and self.kind == "items":
            roles = positions.of_items(roles, open_roles, columns)
        elif names is None:
            roles = positions.of_ratings(label, roles, open_roles, columns)
        else:
            header = Header(label, names, columns, open_roles)
            roles = header.with_events(header.with_usual_names(roles, self.names), self.required)
            if self.kind == "items" and "item" in roles:
                header.refuse_another_key(roles, self.count_rated)
            elif "item" in roles and roles.keys() & {"user", "basket"}:
                header.refuse_line_numbers(roles)
                roles = header.with_likely_names(roles)
                header.refuse_cents(roles)
        # An id alone, out of several columns, is more likely a file of ratings than one of items.
        needed = (*self.required, "title") if len(roles) == 1 < width and "title" in open_roles else self.required
        has_only_guests = "basket" in roles and self._may_lack_users(roles, names or [])
        if missing := [role for role in needed if role not in roles and not (role == "user" and has_only_guests)]:
            listed = ", ".join(map(repr, names)) if names else f"{width}, with no header"
            raise ItemCFError(
                f"Cannot tell which column of {label} holds the {' and the '.join(missing)}. Its columns are "
                f"{listed:.500}. Give a name or a position with {' and '.join(f'--{role}' for role in missing)}."
                + _other_way_out(roles, missing, columns)
            )
        return {role: roles[role] for role in self.names if role in roles}

    def one_kind(self, names: list[str] | None) -> str | None:
        """The kind of every row, where the caller named a kind such as `view` and not a column."""
        kind = self.choices.get("kind")
        is_word = isinstance(kind, str) and re.fullmatch(usual.KIND_WORD, kind)
        return str(kind) if is_word and plain_name(str(kind)) not in map(plain_name, names or []) else None

    def _may_lack_users(self, roles: dict[str, int], names: list[str]) -> bool:
        others = [plain_name(name) for at, name in enumerate(names) if at not in roles.values()]
        could_be_users = [name for name in others if re.search(usual.LIKELY_IDS, name) and name not in usual.ITEM]
        return self.choices.get("user") is False or not could_be_users

    @property
    def is_told_of_events(self) -> bool:
        return any(self.choices.get(role) not in (None, False) for role in EVENT_NAMES)


def _other_way_out(roles: dict[str, int], missing: list[str], columns: list[list[str]]) -> str:
    if "basket" in roles and "user" in missing:
        return " If all the baskets are guests', pass --no-user."
    is_all_numbers = all(mostly(values, f"{NUMBER}|NA") for values in columns[1:] if values)
    is_a_matrix = len(columns) > 2 and is_all_numbers and len(set(columns[0])) == len(columns[0])
    return " If each column is an item, pass --wide." if "item" in missing and is_a_matrix else ""


def _chosen(label: str, role: str, choice: Choice, names: list[str] | None, width: int) -> int:
    if isinstance(choice, str) and names:
        for same in (str.strip, plain_name):
            if same(choice) in (listed := list(map(same, names))):
                return listed.index(same(choice))
    if str(choice).isdecimal() and 1 <= int(str(choice)) <= width:
        return int(str(choice)) - 1
    has = f"Its columns are {', '.join(map(repr, names)):.500}" if names else "It has no header"
    raise ItemCFError(f"{label} has no column {choice!r} for the {role}. {has}; positions run from 1 to {width}.")
