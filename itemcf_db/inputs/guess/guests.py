"""Some shops give every guest the customer id 0 or -1."""

from itemcf_db.errors import ItemCFError

BUSIEST = 10  # users; fewer are too few to judge by
NO_GUEST = "none"


def refuse_a_number_for_guests(label: str, busiest: list[tuple[str, int]]) -> None:
    """`busiest` holds the users with the most rows, and their counts."""
    if len(busiest) < BUSIEST:
        return
    (user, rows), (_, next_most) = busiest[:2]
    if user in ("0", "-1") and rows > 5 * next_most:
        raise ItemCFError(
            f"In {label}, user {user} has {rows:,} rows, many times as many as any other. If that id stands for all "
            f"guests, pass --guest {user}. If it is one customer's, pass --guest {NO_GUEST}."
        )
