"""Whether a table is a log of events, and which of its columns hold their kinds, amounts and baskets."""

import re
from collections.abc import Container

from itemcf_db.inputs.guess import vocabulary as usual
from itemcf_db.inputs.guess.vocabulary import mostly

LARGEST_RATING = 100


def holds_kinds(values: list[str]) -> bool:
    """Likes and dislikes alone are ratings."""
    return mostly(values, usual.KIND_WORD) and not all(re.fullmatch(usual.OPINION, value) for value in values)


def by_name(plain: list[str], columns: list[list[str]], left: list[int], open_roles: list[str]) -> dict[str, int]:
    """`left` holds the columns that have no role yet."""

    def named(names: list[str]) -> list[int]:
        return [at for name in names for at in left if plain[at] == name]

    kinds = named(usual.KIND)
    kinds += [at for at in named(usual.MAYBE_KIND) if any(re.fullmatch(usual.KIND_WORD, v) for v in columns[at])]
    kinds += [at for at in left if holds_kinds(columns[at]) and not re.search(usual.NEVER_KINDS, plain[at])]
    amounts = [at for at in named(usual.AMOUNT) if not may_be_money(plain, at) or _are_whole(columns[at])]
    found = {"kind": kinds, "amount": amounts, "basket": named(usual.BASKET)}
    return {role: places[0] for role, places in found.items() if places and role in open_roles}


def role_of_rating(name: str, values: list[str], beside: Container[str]) -> str | None:
    """What a column such as `weight` is, beside these columns of events. The `value` of an event is its price."""
    if "kind" in beside and name in usual.RATING_OR_AMOUNT:
        return "amount" if name == "weight" and "amount" not in beside else None
    if "basket" in beside or "amount" in beside:
        return None if name in usual.RATING_OR_GOODS else "rating"
    is_large = name in usual.RATING_OR_AMOUNT and _are_whole(values) and any(float(v) > LARGEST_RATING for v in values)
    return "amount" if is_large else "rating"


def are_totals(columns: dict[str, str]) -> bool:
    """Whether the rows are counts so far, such as plays, with nothing to tell one occasion from another."""
    return columns.keys() == {"user", "item", "amount"} and usual.plain_name(columns["amount"]) in usual.TOTAL


def is_judged_by_values(name: str) -> bool:
    return usual.plain_name(name) in ("amount", *usual.MAYBE_KIND, *usual.RATING_OR_AMOUNT)


def may_be_money(plain: list[str], at: int) -> bool:
    """Under the names that `export` writes, an amount never is."""
    return plain[at] == "amount" and not {"kind", "happenedat", "basketid"} <= set(plain)


def _are_whole(values: list[str]) -> bool:
    return all(re.fullmatch(r"-?\d+(\.0+)?", value) for value in values)
