"""Says which of the columns that were passed over may matter."""

import re

from itemcf_db.inputs.guess import vocabulary as usual
from itemcf_db.inputs.guess.vocabulary import column_values, mostly, plain_name

ANY, SMALL_NUMBER, NO_NAME = "(?s).*", r"(?!0$)\d{1,6}([.,]\d+)?", r"\d+"
# Roles that have no column; the names and the values that would matter then; and what to say of them.
NOTICES = [
    (
        {"rating"},
        usual.ORDER_STATUS,
        ANY,
        "is not used, so a cancelled order counts as any other. Leave those out first.",
    ),
    ({"rating"}, "ratings?|stars?", ANY, "is not used. If it holds the ratings, name it with --rating."),
    (
        {"time"},
        f"{usual.LIKELY_TIMES}.*",
        rf"(?!0000)({usual.DATE}|\d{{8}})",
        "is not used. If it holds the times, name it with --time.",
    ),
    ({"rating", "amount"}, "amount", ANY, "is not used. If it holds counts and not money, name it with --amount."),
    ({"rating", "amount"}, NO_NAME, SMALL_NUMBER, "is not used. If it holds counts, name it with --amount."),
    ({"title"}, "|".join(usual.TITLE), ANY, "may hold titles. `itemcf load-items` takes them from the same rows."),
]
OF_ITEMS = [
    ({"available"}, usual.ITEM_STATUS, ANY, "is not used, so it hides no item. A column `available` would."),
    (set(), "|".join(usual.AVAILABLE), ANY, "is not used, so it hides no item. A query can combine columns."),
]


def unused_column_notices(names: list[str] | None, roles: dict[str, int], sample: list[list[str]]) -> list[str]:
    notices = OF_ITEMS if roles.keys().isdisjoint({"user", "basket"}) else NOTICES
    labels = names or range(1, max(map(len, sample), default=0) + 1)
    return [
        f"Column {label!r} {notice}"
        for at, label in enumerate(labels)
        for absent, name, values, notice in notices
        if at not in roles.values() and absent.isdisjoint(roles) and re.fullmatch(name, plain_name(str(label)))
        if values == ANY or mostly(column_values(sample, at), values)
    ]
