"""Which column is which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from itemcf_db.errors import ItemCFError

Choice = str | int | bool | None


def _ids(nouns: str) -> list[str]:
    suffixes = ("id", "key", "uuid", "code", "no", "number", "", "name")
    return [noun + suffix for suffix in suffixes for noun in nouns.split()]


# Earlier names win: a file with both `rating` and `quantity` is rated by `rating`.
USER = [
    *_ids("user customer client member account visitor reviewer reader buyer listener person profile"),
    "uid",
]
ITEM = _ids("item product movie film book artist track song article game stock business video anime recipe")
ITEM[ITEM.index("item") : 0] = ["sku", "isbn", "isbn13", "asin", "ean", "upc", "iid"]
RATING = [
    "rating", "ratings", "stars", "star", "starrating", "bookrating", "userrating", "overall", "score", "reviewscore",
    "grade", "rate", "vote", "value", "weight", "plays", "playcount", "count", "quantity", "qty", "prediction",
]  # fmt: skip
TIME = [
    "ratedat", "timestamp", "time", "datetime", "date", "ts", "unixreviewtime", "reviewdate", "ratingdate",
    "updatedat", "createdat", "orderedat", "orderdate", "invoicedate", "purchasedat", "eventtime", "created",
]  # fmt: skip
TITLE = [
    "title",
    "booktitle",
    "movietitle",
    "name",
    *(name for name in ITEM if name.endswith("name")),
    "description",
]
TAGS = ["tags", "genres", "categories", "tag", "genre", "category"]
NEVER_RATINGS = re.compile(r"(id|no|number|price|amount|total|cost|year|age|index|unnamed\d*)$|^$")


@dataclass(frozen=True)
class Wanted:
    """The roles to find, their usual names, and what the caller chose."""

    kind: str
    names: dict[str, list[str]]
    required: tuple[str, ...]
    choices: dict[str, Choice]

    @classmethod
    def ratings(cls, **choices: Choice) -> "Wanted":
        return cls("ratings", {"user": USER, "item": ITEM, "rating": RATING, "time": TIME}, ("user", "item"), choices)

    @classmethod
    def items(cls, **choices: Choice) -> "Wanted":
        ids = [name for name in ITEM if not name.endswith("name")]
        names = {
            "item": [*ids, "id"],
            "title": TITLE,
            "tags": TAGS,
            "available": ["available", "instock", "active"],
        }
        return cls("items", names, ("item",), choices)

    def recognised(self, cells: Sequence[str]) -> int:
        """How many roles these cells name, were they the header."""
        plain = set(map(_plain, cells))
        return sum(
            not plain.isdisjoint(
                [*usual, _plain(chosen)] if isinstance(chosen := self.choices.get(role), str) else usual
            )
            for role, usual in self.names.items()
        )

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
        columns = [[row[at] for row in sample if at < len(row) and row[at].strip()] for at in range(width)]
        if names is None:
            self._by_position(label, roles, open_roles, columns)
        else:
            self._by_name(label, roles, open_roles, names, columns)
        if missing := [role for role in self.required if role not in roles]:
            listed = ", ".join(map(repr, names)) if names else f"{width}, with no header"
            raise ItemCFError(
                f"Cannot tell which column of {label} holds the {' and the '.join(missing)}. Its columns are "
                f"{listed:.500}. Give a name or a position with {' and '.join(f'--{role}' for role in missing)}."
            )
        return {role: roles[role] for role in self.names if role in roles}

    def _by_name(
        self,
        label: str,
        roles: dict[str, int],
        open_roles: list[str],
        names: list[str],
        columns: list[list[str]],
    ) -> None:
        plain = list(map(_plain, names))
        for role in open_roles:
            for usual in self.names[role]:
                found = [at for at, name in enumerate(plain) if name == usual and at not in roles.values()]
                if len(found) > 1:
                    raise ItemCFError(f"{label} has two columns named {names[found[0]]!r}. Give --{role} a position.")
                if found:
                    roles[role] = found[0]
                    break
        left = [at for at, name in enumerate(plain) if at not in roles.values() and name]
        missing = [role for role in self.required if role not in roles and role in open_roles]
        if len(missing) == len(left) == 1 and roles:
            roles[missing[0]] = left.pop()
        if self.kind != "ratings" or any(role not in roles for role in self.required):
            return
        dated = [at for at in left if _mostly(columns[at], DATE) and re.search(r"time|date|at$|on$", plain[at])]
        if "time" in open_roles and "time" not in roles and len(dated) == 1:
            roles["time"] = dated[0]
        if "rating" in open_roles and "rating" not in roles:
            left = [at for at in left if not NEVER_RATINGS.search(plain[at]) and not _mostly(columns[at], DATE)]
            named = [at for at in left if re.search("rating|stars", plain[at])]
            if len(named) == 1:
                roles["rating"] = named[0]
            elif numeric := [at for at in left if _mostly(columns[at], NUMBER)]:
                raise ItemCFError(
                    f"Cannot tell whether column {names[numeric[0]]!r} of {label} holds ratings. If so, pass "
                    f"--rating {names[numeric[0]]!r}. For a log of events, pass --no-rating (rating=False)."
                )

    def _by_position(self, label: str, roles: dict[str, int], open_roles: list[str], columns: list[list[str]]) -> None:
        left = [at for at in range(len(columns)) if at not in roles.values()]
        for role in open_roles:
            if not left or role == "available":
                break
            values = columns[left[0]]
            if role == "rating" and _mostly(values, DATE):
                if any(_mostly(columns[at], NUMBER) for at in left[1:]):
                    raise ItemCFError(
                        f"{label} has no header, and column {left[0] + 1} holds times where ratings were expected. "
                        "Give positions with --rating and --time, or pass --no-rating."
                    )
            elif role == "time":
                fits = DATE if self.choices.get("rating") is False else f"{DATE}|\\d+"
                if timed := [at for at in left if _mostly(columns[at], fits)]:
                    roles[role] = timed[0]
            elif role != "tags" or (len(left) == 1 and not _mostly(values, NUMBER)):
                roles[role] = left.pop(0)


NUMBER = r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?"
DATE = r"\d{9,19}(\.\d+)?|\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{2,4}.*|[A-Za-z]{3,9} \d{1,2},? \d{4}.*"


def _mostly(values: list[str], pattern: str) -> bool:
    return 2 * sum(bool(re.fullmatch(pattern, value.strip())) for value in values) > len(values)


def _plain(name: str) -> str:
    # `user_id:token` is how RecBole names a column.
    return re.sub(r":(token|float)$|[\W_]", "", name.casefold())


def _chosen(label: str, role: str, choice: Choice, names: list[str] | None, width: int) -> int:
    if isinstance(choice, str) and names:
        for same in (str.strip, _plain):
            if same(choice) in (listed := list(map(same, names))):
                return listed.index(same(choice))
    if str(choice).isdecimal() and 1 <= int(str(choice)) <= width:
        return int(str(choice)) - 1
    has = f"Its columns are {', '.join(map(repr, names)):.500}" if names else "It has no header"
    raise ItemCFError(f"{label} has no column {choice!r} for the {role}. {has}; positions run from 1 to {width}.")
