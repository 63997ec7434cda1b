"""Ratings that come as a matrix: a table with a column for each item, or Matrix Market."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.guess.vocabulary import TOTALS, USER, column_values, plain_name, surely_names_users
from itemcf_db.inputs.table import Batch, Batches, Table

BLANKS = {"", "na", "n/a", "nan", "null"}
ZERO, ONE = {"0", "false"}, {"1", "true"}


def melted(table: Table) -> Table:
    """A row for each cell that is filled in. One column holds the users, and the header names the items."""
    users, named_items = _sides(table)
    items, item_places = pa.array(named_items.values(), pa.string()), list(named_items)
    given = [row[at] for row in table.sample for at in item_places if at < len(row)]
    values = set(_spelt_plainly(pa.array(given, pa.string())).to_pylist())
    are_events = values <= BLANKS | ZERO | ONE
    # Where nothing is left blank, 0 stands for nothing.
    blanks = BLANKS | ZERO if are_events or values.isdisjoint(BLANKS) else BLANKS

    def read(_: Sequence[int]) -> Batches:
        for lines, columns, overflow in table.read(range(table.width)):
            cells = pa.concat_arrays([columns[at].cast(pa.string()) for at in item_places])
            plain = _spelt_plainly(cells)
            if are_events and pc.is_in(plain, pa.array(blanks | ONE)).false_count:
                raise ItemCFError(
                    f"{table.label} begins with only 0 and 1, as events do, but has other values later. "
                    "If they are ratings, move such a row to the top."
                )
            filled = pc.indices_nonzero(pc.invert(pc.is_in(plain, pa.array(blanks)))).to_numpy()
            places, rows = divmod(filled, len(lines))
            triples = {0: columns[users].take(rows), 1: items.take(places), 2: cells.take(filled)}
            yield Batch(lines.take(rows), triples, overflow and overflow.take(rows))

    names = ["user", "item"] if are_events else ["user", "item", "rating"]
    strings = frozenset([0] if users in table.string_columns else [])
    return replace(table, names=names, sample=[], width=len(names), read=read, string_columns=strings)


def _sides(table: Table) -> tuple[int, dict[int, str]]:
    """The users' column, and each item's."""
    if not table.names:
        raise ItemCFError(f"With --wide, the first row of {table.label} must name the items. Add one if it does not.")
    plain = list(map(plain_name, table.names))
    # They may come after row numbers, and in Parquet a frame's index comes last.
    elsewhere = [
        at for at in range(1, len(plain)) if (at == 1 and not plain[0]) or (table.typed and plain[0] not in USER)
    ]
    users = next((at for at in elsewhere if surely_names_users(plain[at])), 0)
    items = [at for at in range(len(plain)) if at != users and (at or plain[0])]
    ids, names = column_values(table.sample, users), [table.names[at] for at in items]
    is_named = users in table.string_columns or plain[users] in (*USER, "id")
    if not is_named and (table.typed or len(set(ids)) < len(ids)):
        raise ItemCFError(
            f"The first column of {table.label}, {table.names[0]!r}, could hold users or ratings. "
            "Save it with a column of users, or an index, named user_id."
        )
    if not names or len(set(names)) < len(names) or re.fullmatch(f"All|{TOTALS}", names[-1]):
        raise ItemCFError(
            f"The header of {table.label} must name each item once, and no totals, but it ends {names[-3:]}. "
            "Save it with one row of header, and without margins."
        )
    return users, dict(zip(items, names, strict=True))


def _spelt_plainly(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_trim_whitespace(cells.fill_null(""))), r"[.,]0+$", "")


def read_matrix_market(path: Path, label: str) -> dict[str, Any]:
    """Rows are users. Both are numbered from 1, as in the file."""
    from scipy import io, sparse

    try:
        with path.open("rb") as file:
            is_pattern = b"pattern" in file.readline().lower()
            file.seek(0)
            matrix = sparse.coo_array(io.mmread(file))
    except (ValueError, OverflowError, MemoryError) as error:
        raise ItemCFError(f"{label} cannot be read as Matrix Market: {error} Check that it is whole.") from None
    return {"user": matrix.row + 1, "item": matrix.col + 1} | ({} if is_pattern else {"value": matrix.data})
