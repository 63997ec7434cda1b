"""Writes a table's values to a file that DuckDB can check and sort in bounded memory."""

from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from itemcf_db.inputs.formats.text import UNREADABLE
from itemcf_db.inputs.table import Batch, Table, as_text
from itemcf_db.safe_text import FORMULA

INTEGER, NUMBER, MOMENT = pa.int64(), pa.float64(), pa.timestamp("us")
ABOUT_THE_ROW = pa.schema({"line": INTEGER, "overflow": pa.bool_(), "damaged": pa.bool_()})


@dataclass(frozen=True)
class Meaning:
    """How one role's cells become staged columns."""

    steps: dict[str, str]
    """SQL for each, from the text `cell` and the steps before. Those that start with _ are not kept."""
    typed: dict[pa.DataType, str] = field(default_factory=dict)
    """Cells of one of these types need no steps, and are this staged column as they stand."""
    casts_text: bool = True
    """So is text that plainly spells such values."""

    def of_text(self, engine: duckdb.DuckDBPyConnection, cells: pa.Array) -> dict[str, pa.ChunkedArray]:
        """Each spelling is worked out once."""
        spellings = cells.dictionary_encode()
        query = "spellings"
        for name, step in self.steps.items():  # a subquery each, or DuckDB would work out a step wherever it is used
            query = f'(SELECT *, {step} AS "{name}" FROM {query})'
        engine.register("spellings", pa.table({"cell": spellings.dictionary}))
        kept = [name for name in self.steps if not name.startswith("_")]
        values = engine.sql(f"SELECT {', '.join(kept)} FROM {query}").to_arrow_table()
        return {name: values[name].take(spellings.indices) for name in kept}


def stage(
    engine: duckdb.DuckDBPyConnection, table: Table, roles: dict[str, int], meanings: dict[str, Meaning], path: Path
) -> None:
    """A role that the table lacks is staged as NULL."""
    nothing = pa.array([], pa.string())
    examples = [pa.table(meaning.of_text(engine, nothing)) for meaning in meanings.values()]
    schema = pa.unify_schemas([ABOUT_THE_ROW, *(example.schema for example in examples)])
    with (
        pq.ParquetWriter(path, schema, compression="none", use_dictionary=False) as file,
        closing(table.read(sorted(roles.values()))) as batches,
    ):
        for batch in (batch for batch in batches if len(batch.lines)):
            cells = {role: _typed_or_text(batch.columns[at], meanings[role], table) for role, at in roles.items()}
            columns = {"line": batch.lines, "overflow": batch.overflow, "damaged": _is_damaged(table, cells)}
            for role, column in cells.items():
                name = meanings[role].typed.get(column.type)
                columns |= {name: column} if name else meanings[role].of_text(engine, column)
            count = len(batch.lines)
            rows = pa.table([columns.get(kept.name) or pa.nulls(count, kept.type) for kept in schema], schema=schema)
            noise = _is_noise(table, roles, cells, batch)
            file.write(rows.filter(pc.invert(noise)) if noise.true_count else rows)


def _typed_or_text(cells: pa.Array, meaning: Meaning, table: Table) -> pa.Array:
    if pa.types.is_temporal(cells.type) and MOMENT in meaning.typed:
        return cells.cast(MOMENT)
    if cells.type in (INTEGER, NUMBER) and NUMBER in meaning.typed:
        return cells.cast(NUMBER, safe=False)
    if cells.type == NUMBER:  # a frame makes floats of whole numbers as soon as one is missing
        is_whole = pc.and_(pc.equal(cells, pc.floor(cells)), pc.less(pc.abs(cells), 2**53))
        cells = pa.array(map(as_text, cells.to_pylist())) if is_whole.false_count else cells.cast(INTEGER)
    if cells.type in meaning.typed:
        return cells
    text = cells.cast(pa.string())
    plain = _plain_values(text, meaning)
    if plain is not None:
        return plain
    if not table.typed:
        text = pc.utf8_trim(text, " \t\xa0")
        if pc.starts_with(text, "'").true_count:  # as `export` guards a formula
            text = pc.replace_substring_regex(text, f"^'({FORMULA})", r"\1")
    return pc.if_else(pc.equal(text, ""), None, text)


def _plain_values(text: pa.Array, meaning: Meaning) -> pa.Array | None:
    for kind in meaning.typed if meaning.casts_text else ():
        with suppress(pa.ArrowInvalid):
            text[:8].cast(kind)  # a cast is slow to fail
            values = text.cast(kind)
            is_padded = pc.and_(pc.starts_with(text, "0"), pc.greater(pc.binary_length(text), 1))
            if kind == INTEGER and (pc.ascii_is_decimal(text).false_count or is_padded.true_count):
                return None
            return None if kind == NUMBER and pc.is_finite(values).false_count else values
    return None


def _is_damaged(table: Table, cells: dict[str, pa.Array]) -> pa.Array | None:
    marks = [pc.match_substring(column, UNREADABLE) for column in cells.values() if column.type == pa.string()]
    return reduce(pc.or_kleene, marks) if marks and table.encoding else None


def _is_noise(table: Table, roles: dict[str, int], cells: dict[str, pa.Array], batch: Batch) -> pa.Array:
    """Blank rows, code fences, and the header again where files were joined end to end."""
    noise = reduce(pc.and_, (column.is_null() for column in cells.values()))
    if batch.overflow is not None:
        noise = pc.and_not(noise, batch.overflow)
    texts = {roles[role]: column for role, column in cells.items() if column.type == pa.string() and not table.typed}
    if 0 in texts:
        noise = pc.or_kleene(noise, pc.starts_with(texts[0], "```"))
    if table.names and len(texts) == len(cells):
        noise = pc.or_kleene(noise, reduce(pc.and_, (pc.equal(text, table.names[at]) for at, text in texts.items())))
    return noise.fill_null(False)
