"""Which column is which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs import vocabulary as usual
from itemcf_db.inputs.vocabulary import DATE, NUMBER, column_values, mostly, plain_name

Choice = str | int | bool | None


@dataclass(frozen=True)
class Wanted:
    """The roles to find, their usual names, and what the caller chose."""

    kind: str
    names: dict[str, list[str]]
    required: tuple[str, ...]
    choices: dict[str, Choice]
    header: bool | None = None

    @classmethod
    def ratings(cls, header: bool | None = None, **choices: Choice) -> "Wanted":
        names = {"user": usual.USER, "item": usual.ITEM, "rating": usual.RATING, "time": usual.TIME}
        return cls("ratings", names, ("user", "item"), choices, header)

    @classmethod
    def items(cls, header: bool | None = None, **choices: Choice) -> "Wanted":
        names = {"item": usual.ITEM_KEY, "title": usual.TITLE, "tags": usual.TAGS, "available": usual.AVAILABLE}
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
            if choice is not None and choice is not False
        }
        if len(set(roles.values())) < len(roles):
            raise ItemCFError(f"One column of {label} was given for two things. Give each its own.")
        open_roles = [role for role in self.names if self.choices.get(role) is None]
        columns = [column_values(sample, at) for at in range(width)]
        if names is None and self.kind == "items":
            _items_by_position(roles, open_roles, columns)
        elif names is None:
            self._by_position(label, roles, open_roles, columns)
        else:
            self._by_name(label, roles, open_roles, names, columns)
        # An id alone, out of several columns, is more likely a file of ratings than one of items.
        needed = (*self.required, "title") if len(roles) == 1 < width and "title" in open_roles else self.required
        if missing := [role for role in needed if role not in roles]:
            listed = ", ".join(map(repr, names)) if names else f"{width}, with no header"
            raise ItemCFError(
                f"Cannot tell which column of {label} holds the {' and the '.join(missing)}. Its columns are "
                f"{listed:.500}. Give a name or a position with {' and '.join(f'--{role}' for role in missing)}."
            )
        return {role: roles[role] for role in self.names if role in roles}

    def _by_name(
        self, label: str, roles: dict[str, int], open_roles: list[str], names: list[str], columns: list[list[str]]
    ) -> None:
        plain = list(map(plain_name, names))
        for role in open_roles:
            for known in self.names[role]:
                found = [at for at, name in enumerate(plain) if name == known and at not in roles.values()]
                if len(found) > 1:
                    raise ItemCFError(f"{label} has two columns named {names[found[0]]!r}. Give --{role} a position.")
                if found:
                    roles[role] = found[0]
                    break
        left = [at for at, name in enumerate(plain) if at not in roles.values() and name]
        missing = [role for role in self.required if role not in roles and role in open_roles]
        if len(missing) == len(left) == 1 and roles and not mostly(columns[left[0]], r"\d+[-/.,]\d*[1-9].*"):
            roles[missing[0]] = left.pop()
        if self.kind != "ratings" or any(role not in roles for role in self.required):
            return
        dated = [at for at in left if mostly(columns[at], DATE) and re.search(usual.LIKELY_TIMES, plain[at])]
        if "time" in open_roles and "time" not in roles and len(dated) == 1:
            roles["time"] = dated[0]
        if "rating" in open_roles and "rating" not in roles:
            left = [
                at for at in left if not re.search(usual.NEVER_RATINGS, plain[at]) and not mostly(columns[at], DATE)
            ]
            named = [at for at in left if re.search(usual.LIKELY_RATINGS, plain[at])]
            if len(named) == 1:
                roles["rating"] = named[0]
            elif numeric := [at for at in left if mostly(columns[at], usual.OPINION)]:
                raise ItemCFError(
                    f"Cannot tell whether column {names[numeric[0]]!r} of {label} holds ratings. If so, pass "
                    f"--rating {names[numeric[0]]!r}. For a log of events, pass --no-rating (rating=False)."
                )

    def _by_position(self, label: str, roles: dict[str, int], open_roles: list[str], columns: list[list[str]]) -> None:
        if "user" in open_roles and _starts_with_row_numbers(columns):
            raise ItemCFError(
                f"{label} has no header, and its first column looks like row numbers. "
                "Give the positions with --user, --item and --rating."
            )
        left = [at for at in range(len(columns)) if at not in roles.values()]
        for role in open_roles:
            if not left:
                break
            if role == "rating" and mostly(columns[left[0]], DATE):
                if any(mostly(columns[at], NUMBER) for at in left[1:]):
                    raise ItemCFError(
                        f"{label} has no header, and column {left[0] + 1} holds times where ratings were expected. "
                        "Give positions with --rating and --time, or pass --no-rating."
                    )
            elif role == "time":
                # Small numbers are times only in the usual place, after a user, an item and a rating.
                in_place = list(map(roles.get, ("user", "item", "rating"))) == [0, 1, 2]
                if timed := [
                    at for at in left if mostly(columns[at], f"{DATE}|\\d+" if in_place and at == 3 else DATE)
                ]:
                    roles[role] = timed[0]
            else:
                roles[role] = left.pop(0)


def _items_by_position(roles: dict[str, int], open_roles: list[str], columns: list[list[str]]) -> None:
    left = [at for at in range(len(columns)) if at not in roles.values()]
    if "item" in open_roles and left:
        roles["item"] = left.pop(0)
    words = [at for at in left if not mostly(columns[at], f"{NUMBER}|{DATE}")]
    if "title" in open_roles and (words or len(left) == 1):
        roles["title"] = (words or left).pop(0)
    if "tags" in open_roles and len(words) == 1 and len(columns) == 3:
        roles["tags"] = words[0]


def _starts_with_row_numbers(columns: list[list[str]]) -> bool:
    """As a frame's index does, which would shift every other column by one."""
    if len(columns) < 4 or len(columns[0]) < 10 or mostly(columns[3], DATE):
        return False
    return any(columns[0] == [str(start + at) for at in range(len(columns[0]))] for start in (0, 1))


def _chosen(label: str, role: str, choice: Choice, names: list[str] | None, width: int) -> int:
    if isinstance(choice, str) and names:
        for same in (str.strip, plain_name):
            if same(choice) in (listed := list(map(same, names))):
                return listed.index(same(choice))
    if str(choice).isdecimal() and 1 <= int(str(choice)) <= width:
        return int(str(choice)) - 1
    has = f"Its columns are {', '.join(map(repr, names)):.500}" if names else "It has no header"
    raise ItemCFError(f"{label} has no column {choice!r} for the {role}. {has}; positions run from 1 to {width}.")
