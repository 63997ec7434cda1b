"""Says which of the columns that were passed over may matter."""

import re

from itemcf_db.inputs.guess.vocabulary import NOT_OF_THE_EVENT, ORDER_STATUS, TITLE, plain_name

# Roles that have no column, the names that would matter then, and what to say of them.
NOTICES = [
    (
        {"rating"},
        ORDER_STATUS,
        "Column {!r} is not used, so a cancelled order counts as any other. Leave those out first.",
    ),
    ({"rating"}, "ratings?|stars?", "Column {!r} is not used. If it holds the ratings, name it with --rating."),
    (
        {"time"},
        rf"{NOT_OF_THE_EVENT}(.*(time|timestamp|date)|(timestamp|date).*)",
        "Column {!r} is not used. If it holds the times, name it with --time.",
    ),
    (
        {"rating", "amount"},
        "amount",
        "Column {!r} is not used. If it holds counts and not money, name it with --amount.",
    ),
    ({"title"}, "|".join(TITLE), "If column {!r} holds titles, `itemcf load-items` takes them from the same rows."),
]


def unused_column_notices(names: list[str], roles: dict[str, int]) -> list[str]:
    if roles.keys().isdisjoint({"user", "basket"}):  # a table of items
        return []
    unused = [name for at, name in enumerate(names) if at not in roles.values()]
    return [
        notice.format(name)
        for name in unused
        for absent, pattern, notice in NOTICES
        if absent.isdisjoint(roles) and re.fullmatch(pattern, plain_name(name))
    ]
