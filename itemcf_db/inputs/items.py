"""What is particular to a table of items."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from itemcf_db.inputs.bad_rows import Problem
from itemcf_db.inputs.staging import Stage
from itemcf_db.inputs.table import LIST_SEPARATOR, Table
from itemcf_db.inputs.vocabulary import NO, YES
from itemcf_db.inputs.workspace import literal

# MovieLens 100k's u.item has one flag per genre, in this order, after five other columns.
MOVIELENS_GENRES = [
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"),
]
BOOST = "TRY_CAST(coalesce(boost_text, '1') AS DOUBLE)"
# A number is the stock.
IS_AVAILABLE = f"""CASE WHEN available_text IS NULL OR available_text IN {YES} THEN true
    WHEN available_text IN {NO} THEN false ELSE TRY_CAST(available_text AS DOUBLE) > 0 END"""


@dataclass
class ItemsStage(Stage):
    @property
    def given(self) -> list[str]:
        """The columns of `items` that the source has."""
        return [role for role in ("title", "tags", "available", "boost") if any(role in roles for roles in self.roles)]

    def assign(self, table: Table) -> dict[str, int]:
        roles = super().assign(table)
        flags = [row[5:] for row in table.sample]
        if (
            not table.names
            and flags
            and all(len(row) == len(MOVIELENS_GENRES) and {*row} <= {"0", "1"} for row in flags)
        ):
            genres = (
                f"if({cell} = '1', {literal(name)}, NULL)"
                for cell, name in zip(table.cells[5:], MOVIELENS_GENRES, strict=False)
            )
            table.cells[5] = f"concat_ws('|', {', '.join(genres)})"
            roles.setdefault("tags", 5)
        return roles

    def staged_columns(self, table: Table, roles: dict[str, int]) -> dict[str, str]:
        samples = [row[roles["tags"]] for row in table.sample if roles.get("tags", len(row)) < len(row)]
        separators = "[|]" if any("|" in cell for cell in samples) else "[,;]"
        if "tags" in roles and table.describe(roles["tags"]).endswith(":token_seq"):  # RecBole's
            separators = " "
        return {
            "title_text": "nfc_normalize(replace(title, chr(0), ''))",
            "_split": rf"""CASE WHEN prefix(tags, '{LIST_SEPARATOR}') THEN string_split(tags, '{LIST_SEPARATOR}')
                WHEN prefix(tags, '[{{') THEN regexp_extract_all(tags, '.name.: .(.*?).[,}}]', 1)
                WHEN regexp_full_match(tags, '[\[{{].*[\]}}]')
                THEN regexp_split_to_array(trim(tags[2:-2], '"'''), '["'']?, *["'']?')
                WHEN contains(tags, '|') THEN string_split(tags, '|')
                ELSE regexp_split_to_array(tags, '{separators}') END""",
            "_tidy": "list_transform(_split, lambda tag: nfc_normalize(trim(replace(tag, chr(0), ''))))",
            "tag_list": "coalesce(list_filter(_tidy, lambda tag: tag NOT IN ('', '(no genres listed)')), [])",
            "available_text": "lower(available)",
            "boost_text": "boost",
        }

    def read(self, source: Any, encoding: str | None) -> None:
        super().read(source, encoding)
        wrong = "has an availability that is not true or false, or a number in stock"
        self.problems.append(Problem(f"{IS_AVAILABLE} IS NULL", wrong, "available_text"))
        wrong = "has a boost that is not a number from 0 to a million"
        self.problems.append(Problem(f"({BOOST} BETWEEN 0 AND 1e6) IS NOT TRUE", wrong, "boost_text"))

    def shown(self) -> dict[str, str]:
        return super().shown() | {"title": "title_text", "available": "available_text"}

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The id and the given columns. A repeated id keeps its last row."""
        values = {"title": "title_text", "tags": "tag_list", "available": IS_AVAILABLE, "boost": BOOST}
        return self.usable(", ".join(values[name] for name in self.given), order="")
