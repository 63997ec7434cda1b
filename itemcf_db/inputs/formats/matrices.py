"""Ratings that come as a matrix: a table with a column for each item, or Matrix Market."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.table import Batch, Batches, Table

BLANKS = ("", "NA", "N/A", "NaN", "nan", "NULL")


def melted(table: Table) -> Table:
    """A row for each cell that is filled in. The first column holds the users, and the header names the items."""
    if not table.names:
        raise ItemCFError(f"With --wide, the first row of {table.label} must name the items. Pass --header if it does.")
    items = pa.array(table.names[1:], pa.string())
    values = {cell.strip().removesuffix(".0") for row in table.sample for cell in row[1:]}
    # Where nothing is left blank, 0 stands for nothing.
    blanks = (*BLANKS, "0", "0.0") if values.isdisjoint(BLANKS) or values <= {*BLANKS, "0", "1"} else BLANKS

    def read(_: Sequence[int]) -> Batches:
        for lines, columns, overflow in table.read(range(table.width)):
            cells = pa.chunked_array([columns[at].cast(pa.string()) for at in range(1, table.width)], pa.string())
            is_blank = pc.is_in(pc.utf8_trim_whitespace(cells.fill_null("")), pa.array(blanks))
            filled = pc.indices_nonzero(pc.invert(is_blank)).to_numpy()
            places, rows = divmod(filled, len(lines))
            triples = {0: columns[0].take(rows), 1: items.take(places), 2: cells.take(filled).combine_chunks()}
            yield Batch(lines.take(rows), triples, overflow and overflow.take(rows))

    names = ["user", "item"] if values <= {*blanks, "1"} else ["user", "item", "rating"]
    return replace(
        table, names=names, sample=[], width=len(names), read=read, string_columns=table.string_columns & {0}
    )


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
