"""Which column is which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.guess import event_columns, positions
from itemcf_db.inputs.guess import vocabulary as usual
from itemcf_db.inputs.guess.vocabulary import DATE, NUMBER, column_values, mostly, plain_name

Choice = str | int | bool | None
EVENT_NAMES = {"kind": usual.KIND, "amount": usual.AMOUNT, "basket": usual.BASKET}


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
            self._by_name(label, roles, open_roles, names, columns)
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

    def _by_name(
        self, label: str, roles: dict[str, int], open_roles: list[str], names: list[str], columns: list[list[str]]
    ) -> None:
        plain = list(map(plain_name, names))
        for role in (role for role in open_roles if role not in EVENT_NAMES):
            for known in self.names[role]:
                found = [at for at, name in enumerate(plain) if name == known and at not in roles.values()]
                if len(found) > 1:
                    raise ItemCFError(f"{label} has two columns named {names[found[0]]!r}. Give --{role} a position.")
                if found:
                    roles[role] = found[0]
                    break
        left = [at for at, name in enumerate(plain) if at not in roles.values() and name]
        if "basket" in open_roles and "rating" not in roles and {"name", "lineitemsku"} <= set(plain):
            roles["basket"] = left.pop(left.index(plain.index("name")))  # as Shopify calls an order's number
            open_roles = [role for role in open_roles if role != "basket"]
        missing = [role for role in self.required if role not in roles and role in open_roles]
        of_events = event_columns.by_name(plain, columns, left, open_roles)
        if "rating" in roles and "rating" in open_roles and "amount" in open_roles and "amount" not in of_events:
            at = roles["rating"]
            if event_columns.is_amount(plain[at], columns[at], beside_kinds="kind" in of_events):
                roles["amount"] = roles.pop("rating")
        if (
            "kind" in of_events
            and "rating" in open_roles
            and "rating" in roles
            and plain[roles["rating"]] in usual.RATING_OR_AMOUNT
        ):
            del roles["rating"]
        unclaimed = [at for at in left if at not in of_events.values() or (missing == ["item"] and len(left) == 1)]
        is_the_last = len(missing) == len(unclaimed) == 1 and roles and "basket" not in of_events
        if is_the_last and not mostly(columns[unclaimed[0]], r"\d+[-/.,]\d*[1-9].*"):
            roles[missing[0]] = unclaimed[0]
        if "rating" not in roles:
            roles |= {role: at for role, at in of_events.items() if at not in roles.values()}
        left = [at for at in left if at not in roles.values()]
        if self.kind != "ratings" or "item" not in roles or not roles.keys() & {"user", "basket"}:
            return
        dated = [at for at in left if mostly(columns[at], DATE) and re.search(usual.LIKELY_TIMES, plain[at])]
        if "time" in open_roles and "time" not in roles and len(dated) == 1:
            roles["time"] = dated[0]
        if "rating" in open_roles and "rating" not in roles:
            left = [
                at for at in left if not re.search(usual.NEVER_RATINGS, plain[at]) and not mostly(columns[at], DATE)
            ]
            named = [at for at in left if re.search(usual.LIKELY_RATINGS, plain[at])]
            are_plainly_events = "user" not in roles or roles.keys() & {"kind", "amount"}
            if len(named) == 1 and "user" in roles:
                roles["rating"] = named[0]
                for role in EVENT_NAMES:
                    roles.pop(role, None)
            elif not are_plainly_events and (numeric := [at for at in left if mostly(columns[at], usual.OPINION)]):
                raise ItemCFError(
                    f"Cannot tell whether column {names[numeric[0]]!r} of {label} holds ratings. If so, pass "
                    f"--rating {names[numeric[0]]!r}. For a log of events, pass --no-rating (rating=False)."
                )


def _other_way_out(roles: dict[str, int], missing: list[str], columns: list[list[str]]) -> str:
    if "basket" in roles and "user" in missing:
        return " If all the baskets are guests', pass --no-user."
    is_all_numbers = all(mostly(values, f"{NUMBER}|NA") for values in columns[1:] if values)
    return (
        " If each column is an item, pass --wide." if "item" in missing and len(columns) > 2 and is_all_numbers else ""
    )


def _chosen(label: str, role: str, choice: Choice, names: list[str] | None, width: int) -> int:
    if isinstance(choice, str) and names:
        for same in (str.strip, plain_name):
            if same(choice) in (listed := list(map(same, names))):
                return listed.index(same(choice))
    if str(choice).isdecimal() and 1 <= int(str(choice)) <= width:
        return int(str(choice)) - 1
    has = f"Its columns are {', '.join(map(repr, names)):.500}" if names else "It has no header"
    raise ItemCFError(f"{label} has no column {choice!r} for the {role}. {has}; positions run from 1 to {width}.")
