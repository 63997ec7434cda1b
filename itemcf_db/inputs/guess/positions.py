"""Which column is which, in a table with no header. A column is judged by its values as well as its place."""

import re

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.guess import event_columns
from itemcf_db.inputs.guess.vocabulary import DATE, DATE_AND_CLOCK, NUMBER, mostly

MOST_STEPS = 21  # of a scale
ENOUGH_TO_JUDGE = 10  # rows
MOST_COLUMNS = 10  # a wider table has no usual order
AMAZONS_ITEMS_AND_USERS = r"B0\w{8}|\d{9}[\dX]", r"A[\dA-Z]{10,}"


def of_ratings(label: str, given: dict[str, int], open_roles: list[str], columns: list[list[str]]) -> dict[str, int]:
    if "user" in open_roles and len(columns) >= 4 and _are_row_numbers(columns[0]) and not mostly(columns[3], DATE):
        raise _doubt(label, "its first column looks like row numbers", "--user, --item and --rating", columns)
    if "user" in open_roles and len(columns) > 1 and all(map(mostly, columns, AMAZONS_ITEMS_AND_USERS)):
        raise _doubt(label, "it seems to have the items first", "--user 2 --item 1, if so", columns)
    roles = dict(given)

    def left() -> list[int]:
        return [at for at in range(len(columns)) if at not in roles.values()]

    kinds = [at for at in left() if event_columns.holds_kinds(columns[at])]
    if kinds and len(columns) > 2 and "kind" in open_roles and "rating" not in roles:
        roles["kind"] = kinds[0]
    for role in ("user", "item"):
        if role in open_roles and left():
            roles[role] = at = left()[0]
            are_times = mostly(columns[at], rf"{DATE_AND_CLOCK}|\d{{4}}-\d\d-\d\d([ T].*)?")
            if len(columns) > MOST_COLUMNS or are_times or not columns[at]:
                cause = f"column {at + 1} of its {len(columns)} may not hold the {role}s"
                raise _doubt(label, cause, "--user and --item, and --rating, --amount or --no-rating", columns)
    if "rating" in open_roles and "kind" not in roles and left():
        roles |= _rating(label, left(), columns)
    if "time" in open_roles:
        # Small numbers are times only in the usual place, the last of four.
        is_usual = list(map(roles.get, ("user", "item", "rating"))) == [0, 1, 2] and len(columns) == 4
        timed = [at for at in left() if mostly(columns[at], DATE)]
        timed += [at for at in left() if is_usual and mostly(columns[at], r"\d+") and not _are_row_numbers(columns[at])]
        roles |= {"time": timed[0]} if timed else {}
    return roles


def of_items(given: dict[str, int], open_roles: list[str], columns: list[list[str]]) -> dict[str, int]:
    roles = dict(given)
    left = [at for at in range(len(columns)) if at not in roles.values()]
    if "item" in open_roles and left:
        roles["item"] = left.pop(0)
    words = [at for at in left if not mostly(columns[at], f"{NUMBER}|{DATE}")]
    if "title" in open_roles and (words or len(left) == 1):
        roles["title"] = (words or left).pop(0)
    if "tags" in open_roles and len(words) == 1 and len(columns) == 3:
        roles["tags"] = words[0]
    return roles


def _rating(label: str, left: list[int], columns: list[list[str]]) -> dict[str, int]:
    first, *others = left
    if mostly(columns[first], DATE):
        if any(mostly(columns[at], NUMBER) for at in others):
            cause = f"column {first + 1} holds times where ratings were expected"
            raise _doubt(label, cause, "--rating and --time, or pass --no-rating", columns)
        return {}
    if rivals := [at for at in others if _is_a_scale(columns[at], must_repeat=len(others) == 1)]:
        cause = f"column {first + 1} or column {rivals[0] + 1} could hold the ratings"
        raise _doubt(label, cause, "--rating and --time, or pass --no-rating", columns)
    if others and _could_be_ids(columns[first], least=100 if len(others) == 1 else 0):
        cause = f"column {first + 1} has too many values for a scale"
        raise _doubt(label, cause, "--user and --item, and --rating, --amount or --no-rating", columns)
    return {"rating": first}


def _could_be_ids(values: list[str], *, least: int) -> bool:
    return len(set(values)) > MOST_STEPS and all(map(str.isdecimal, values)) and max(map(float, values)) > least


def _is_a_scale(values: list[str], *, must_repeat: bool) -> bool:
    """Few values, and small ones. In a lone fourth column they are the times of a small example, unless they repeat."""
    if not values or not all(re.fullmatch(r"-?\d{1,2}([.,]\d+)?|100", value) for value in values):
        return False
    steps = len(set(values))
    return 1 < steps <= MOST_STEPS and (not must_repeat or len(values) >= max(ENOUGH_TO_JUDGE, 4 * steps))


def _are_row_numbers(values: list[str]) -> bool:
    counted = ([str(start + at) for at in range(len(values))] for start in (0, 1))
    return len(values) >= ENOUGH_TO_JUDGE and values in counted


def _doubt(label: str, cause: str, flags: str, columns: list[list[str]]) -> ItemCFError:
    rows = "\n".join(f"  {', '.join(row):.150}" for row in list(zip(*columns, strict=False))[:3])
    return ItemCFError(f"{label} has no header, and {cause}. Give positions with {flags}. It begins:\n{rows}")
