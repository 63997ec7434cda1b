"""What a load of events met, and the sentences that say what became of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from itemcf_db.errors import ItemCFError
from itemcf_db.results import Kind, Load
from itemcf_db.spellings import DEFAULT_KIND, MOST_KINDS
from itemcf_db.store.connection.database import Database
from itemcf_db.store.events import counting


@dataclass(frozen=True)
class EventTally:
    kinds: dict[str, int]
    guests: int
    returns: int
    zeros: int

    @classmethod
    def of(cls, rows: Sequence[tuple[str, int, int, int, int]]) -> Self:
        """From each kind's rows, guests' rows, amounts below 0 and amounts of 0."""
        if len(rows) > MOST_KINDS:
            raise ItemCFError(
                f"The column of kinds has over {MOST_KINDS} different values, such as {rows[0][0]!r}, so nothing was "
                "written. Name another column with --kind, or pass --no-kind."
            )
        return cls(
            kinds={row[0]: row[1] for row in rows},
            guests=sum(row[2] for row in rows),
            returns=sum(row[3] for row in rows),
            zeros=sum(row[4] for row in rows),
        )

    def added_to(self, load: Load, database: Database | None, has_stars: bool) -> Load:
        """With no database there is no schema yet, to say what the kinds mean."""
        kinds: list[Kind] = []
        if database:
            with database.session() as session:
                kinds = counting.describe_kinds(session, self.kinds)
        notices = {
            "No column was taken for ratings, so each row is an event.": True,
            f"Kinds: {', '.join(self.kinds)}.": not kinds and self.kinds.keys() - {DEFAULT_KIND},
            **{_sentence(kind): "kind" in load.columns or kind.name != DEFAULT_KIND for kind in kinds},
            f"Rows with no user: {self.guests:,}. They are kept as guests' baskets, for bought_together.": self.guests,
            f"Rows with an amount below 0: {self.returns:,}. They count as returns.": self.returns,
            f"Rows with an amount of 0, which is no like: {self.zeros:,}.": self.zeros,
            "This schema holds ratings, so events count only in their own user's lists, and in baskets.": has_stars,
        }
        return replace(
            load, table="events", kinds=kinds, notices=load.notices + [text for text, holds in notices.items() if holds]
        )


def _sentence(kind: Kind) -> str:
    start = f"Kind {kind.name!r} (rows: {kind.events:,})"
    if kind.weight is None:
        return f"{start} is unknown, and counts as little as a view. Give it a weight in the table event_kinds."
    if kind.weight < 0:
        meaning = "a return" if kind.is_return else "a dislike"
    elif kind.weight == 0:
        meaning = "no like"
    else:
        meaning = "a like that uses the item up" if kind.uses_up else "a sign of interest"
    return f"{start} has the weight {kind.weight:g}: {meaning}."
