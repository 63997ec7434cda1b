"""Says which of the columns that were passed over may matter."""

import re

from itemcf_db.inputs.guess.vocabulary import ORDER_STATUS, TITLE, plain_name


def unused_column_notices(names: list[str], roles: dict[str, int]) -> list[str]:
    if roles.keys().isdisjoint({"user", "basket"}):  # a table of items
        return []
    notices = []
    for name in (name for at, name in enumerate(names) if at not in roles.values()):
        if re.fullmatch(ORDER_STATUS, plain_name(name)) and "rating" not in roles:
            notices.append(
                f"Column {name!r} is not used, so a cancelled order counts as any other. Leave those out first."
            )
        elif plain_name(name) in TITLE:
            notices.append(f"If column {name!r} holds titles, `itemcf load-items` takes them from the same rows.")
    return notices
