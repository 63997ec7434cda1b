"""What is particular to a table of ratings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import MAX_RATING
from itemcf_db.inputs import times
from itemcf_db.inputs.staging import Stage
from itemcf_db.inputs.table import Table

RATING_SHOWN = "coalesce(rating_text, rating_value::VARCHAR)"
THOUSANDS = "'-?[1-9][0-9]{0,2},[0-9]{3}'"


@dataclass
class RatingsStage(Stage):
    dates: str | None = None
    scale: tuple[float, float] | None = None

    @property
    def has_ratings(self) -> bool:
        return "rating" in self.roles[0]

    def staged_columns(self, table: Table, roles: dict[str, int]) -> dict[str, str]:
        if ("rating" in roles) != self.has_ratings:
            raise ItemCFError(f"Only one of {self.tables[0].label} and {table.label} has ratings. Load them apart.")
        value = f"""coalesce(TRY_CAST(rating AS DOUBLE), CASE
            WHEN lower(rating) IN ('true', 'false') THEN rating::BOOLEAN::INT
            WHEN NOT regexp_full_match(rating, {THOUSANDS}) THEN TRY_CAST(replace(rating, ',', '.') AS DOUBLE) END)"""
        return {
            "rating_value": value if "rating" in roles else "1::DOUBLE",
            "rating_text": "CASE WHEN rating_value IS NULL OR NOT isfinite(rating_value) THEN rating END",
            **times.staged(),
        }

    def view_columns(self, part: int) -> str:
        survey = self.one(f"SELECT {times.SURVEY} FROM {self.file(part)}")
        return f"*, {times.value(survey, self.dates, self.tables[part].label)} AS rated_at"

    def read(self, source: Any, encoding: str | None) -> None:
        super().read(source, encoding)
        self.problems += [
            ("rating_value IS NULL AND rating_text IS NULL", "has no rating, or NaN", "NULL"),
            (
                f"regexp_full_match(rating_text, {THOUSANDS})",
                "has a rating whose comma could mark thousands or decimals|Save numbers with no thousands mark.",
                RATING_SHOWN,
            ),
            ("rating_text IS NOT NULL", "has a rating that is not a finite number", RATING_SHOWN),
            (
                f"abs(rating_value) > {MAX_RATING}",
                f"has a rating beyond the limit of {MAX_RATING:g}",
                RATING_SHOWN,
            ),
            *times.problems("rated_at"),
        ]
        if self.scale:
            low, high = self.scale
            wrong = f"has a rating outside the declared scale of {low:g} to {high:g}"
            self.problems.append((f"rating_value NOT BETWEEN '{low!r}' AND '{high!r}'", wrong, RATING_SHOWN))

    def shown(self) -> dict[str, str]:
        return super().shown() | {"rating": RATING_SHOWN, "time": times.SHOWN}

    def batches(self) -> Iterator[pa.RecordBatch]:
        """User, item, rating and time, sorted. A repeated pair keeps its latest time, or else its last row."""
        return self.usable("rating_value, rated_at", order="rated_at DESC NULLS LAST,")
