"""Ratings that come as a matrix: a table with a column for each item, or Matrix Market."""

import re
from dataclasses import replace

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.table import Table
from itemcf_db.inputs.workspace import literal

BLANKS = ("", "NA", "N/A", "NaN", "nan", "NULL")


def melted(table: Table) -> Table:
    """A row for each cell that is filled in. The first column holds the users, and the header names the items."""
    if not table.names:
        raise ItemCFError(f"With --wide, the first row of {table.label} must name the items. Pass --header if it does.")
    values = {cell.strip() for row in table.sample for cell in row[1:]}
    # Where nothing is left blank, 0 stands for nothing.
    blanks = (*BLANKS, "0", "0.0") if values.isdisjoint(BLANKS) or values <= {*BLANKS, "0", "1"} else BLANKS
    are_events = values <= {*blanks, "1", "1.0"}
    items, cells = ", ".join(map(literal, table.names[1:])), ", ".join(table.cells[1:])
    unnested = f"""SELECT *, {table.line} AS _line, {table.cells[0]} AS _who,
                          unnest([{items}]) AS _what, unnest([{cells}]) AS _cell FROM source"""
    width = 2 if are_events else 3
    return replace(
        table,
        names=["user", "item", "rating"][:width],
        sample=[],
        cells=["_who", "_what", "_cell"][:width],
        line="_line",
        selection=f"(FROM ({unnested}) WHERE trim(_cell) NOT IN {blanks})",
        string_columns=table.string_columns & {0},
    )


def from_matrix_market(label: str, chunk: str) -> str:
    """The first chunk, with a header in place of its banner, comments and sizes. Rows are users."""
    found = re.match(
        r"(?i)%%MatrixMarket matrix coordinate (real|integer|pattern) general\s*?\n(%.*\n|\s*\n)*.*\n", chunk
    )
    if not found:
        raise ItemCFError(f"{label} is a Matrix Market file, but not a general one of coordinates. Save it as one.")
    header = "user item" if found[1].lower() == "pattern" else "user item value"
    return header + "\n" * found[0].count("\n") + chunk[found.end() :]
