"""Writes a table or a view of ours to CSV or Parquet."""

from pathlib import Path

from itemcf_db.errors import ItemCFError
from itemcf_db.outputs import is_parquet, write_file
from itemcf_db.store import exporting
from itemcf_db.store.connection.database import Database
from itemcf_db.store.schema.shape import Shape


def export(database: Database, shape: Shape, what: str, path: str | Path) -> int:
    if what not in exporting.RELATIONS:
        raise ItemCFError(f"Cannot export {what!r}. Choose one of: {', '.join(exporting.RELATIONS)}.")
    relation = exporting.RELATIONS[what]
    lines = exporting.copy_csv(database, shape, relation, for_spreadsheets=not is_parquet(path))
    return write_file(lines, exporting.column_types(relation.columns, shape), path)
