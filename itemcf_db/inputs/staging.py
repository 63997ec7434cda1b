"""Writes a table's values to files that DuckDB can check and sort in bounded memory."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from itemcf_db.inputs.formats.text import UNREADABLE
from itemcf_db.inputs.table import Batch, Table, as_text
from itemcf_db.lookahead import finished
from itemcf_db.safe_text import FORMULA
from itemcf_db.workspace import Workspace, literal

INTEGER, NUMBER, MOMENT = pa.int64(), pa.float64(), pa.timestamp("us")
TEXT = pa.dictionary(pa.int32(), pa.string())  # so that each spelling is worked out once
WRITERS = 2  # threads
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

    def of_text(self, engine: duckdb.DuckDBPyConnection, cells: pa.DictionaryArray) -> dict[str, pa.Array]:
        query = "spellings"
        for name, step in self.steps.items():  # a subquery each, or DuckDB would work out a step wherever it is used
            query = f'(SELECT *, {step} AS "{name}" FROM {query})'
        kept = [name for name in self.steps if not name.startswith("_")]
        with engine.cursor() as cursor:
            cursor.register("spellings", pa.table({"cell": cells.dictionary}))
            values = cursor.sql(f"SELECT {', '.join(kept)} FROM {query}").to_arrow_table()
        return {name: _encoded(values[name].combine_chunks()).take(cells.indices) for name in kept}


def stage(space: Workspace, table: Table, roles: dict[str, int], meanings: dict[str, Meaning]) -> str:
    """Returns SQL for the staged rows. Each batch is a file with the columns that it needs, and the others are NULL."""
    folder = Path(tempfile.mkdtemp(prefix="staged-", dir=space.folder))

    def write(number: int, batch: Batch) -> Path:
        cells = {role: _typed_or_text(batch.columns[at], meanings[role], table) for role, at in roles.items()}
        columns = {"line": batch.lines, "overflow": batch.overflow, "damaged": _is_damaged(table, cells)}
        for role, column in cells.items():
            name = meanings[role].typed.get(column.type)
            columns |= {name: column} if name else meanings[role].of_text(space.engine, column)
        rows = pa.table({name: column for name, column in columns.items() if _has_values(column)})
        noise = _is_noise(table, roles, cells, batch)
        return _write(rows.filter(pc.invert(noise)) if noise.true_count else rows, folder / f"{number}.parquet")

    # The source is read in this thread, since a database cursor may be tied to it.
    with ThreadPoolExecutor(WRITERS) as writers:
        batches = (batch for batch in table.read(sorted(roles.values())) if len(batch.lines))
        paths = list(finished((writers.submit(write, *numbered) for numbered in enumerate(batches)), ahead=WRITERS))
    examples = [pa.table(meaning.of_text(space.engine, pa.array([], TEXT))) for meaning in meanings.values()]
    schema = pa.unify_schemas([ABOUT_THE_ROW, *(example.schema for example in examples)])
    paths.append(_write(schema.empty_table(), folder / "columns.parquet"))
    files = ", ".join(literal(str(path)) for path in paths)
    return f"read_parquet([{files}], union_by_name = true, hive_partitioning = false)"


def using_up(space: Workspace, sorted_rows: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Hands disk and memory back for the server's use. A sort gives its first row only when it has read the last."""
    for batch in sorted_rows:
        for path in space.folder.glob("staged-*/*"):
            path.unlink()
        yield batch
    space.engine.close()


def _encoded(values: pa.Array) -> pa.Array:
    return values.dictionary_encode() if values.type == pa.string() else values


def _has_values(column: pa.Array | None) -> bool:
    return column is not None and column.null_count < len(column)


def _write(rows: pa.Table, path: Path) -> Path:
    texts = [column.name for column in rows.schema if column.type == TEXT]
    others = [name for name in rows.column_names if name not in texts]  # their bounds let DuckDB sort shorter keys
    pq.write_table(rows, path, compression="none", use_dictionary=texts, write_statistics=others)
    return path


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
    if (plain := _plain_values(text, meaning)) is not None:
        return plain
    encoded = text.dictionary_encode(null_encoding="encode")
    spellings = encoded.dictionary if table.typed else _tidied(encoded.dictionary)
    return pa.DictionaryArray.from_arrays(encoded.indices, pc.if_else(pc.equal(spellings, ""), None, spellings))


def _tidied(text: pa.Array) -> pa.Array:
    """Without spaces around it, the apostrophe with which `export` guards a formula, or a wrapper as in ="007"."""
    trimmed = pc.utf8_trim(text, " \t\xa0")
    for start, guarded in (('="', '^="([^"]*)"$'), ("'", f"^'({FORMULA})")):
        if pc.starts_with(trimmed, start).true_count:
            trimmed = pc.replace_substring_regex(trimmed, guarded, r"\1")
    return trimmed


def _plain_values(text: pa.Array, meaning: Meaning) -> pa.Array | None:
    for kind in meaning.typed if meaning.casts_text else ():
        with suppress(pa.ArrowInvalid):
            text[:8].cast(kind)  # a cast is slow to fail
            values = text.cast(kind)
            is_plain = _spelt_as_printed(text) if kind == INTEGER else kind == MOMENT or _are_finite(values)
            return values if is_plain else None
    return None


def _spelt_as_printed(ids: pa.Array) -> bool:
    padded = pc.and_(pc.starts_with(ids, "0"), pc.greater(pc.binary_length(ids), 1))
    return not pc.ascii_is_decimal(ids).false_count and not padded.true_count


def _are_finite(numbers: pa.Array) -> bool:
    return not pc.is_finite(numbers).false_count


def _is_damaged(table: Table, cells: dict[str, pa.Array]) -> pa.Array | None:
    marks = [_each(pc.match_substring, column, UNREADABLE) for column in cells.values() if column.type == TEXT]
    return reduce(pc.or_kleene, marks) if marks and table.encoding else None


def _is_noise(table: Table, roles: dict[str, int], cells: dict[str, pa.Array], batch: Batch) -> pa.Array:
    """Blank rows, code fences, and the header again where files were joined end to end."""
    noise = reduce(pc.and_, (_each(pc.is_null, column) for column in cells.values()))
    if batch.overflow is not None:
        noise = pc.and_not(noise, batch.overflow)
    texts = {roles[role]: column for role, column in cells.items() if column.type == TEXT and not table.typed}
    if texts:
        noise = pc.or_kleene(noise, _each(pc.starts_with, texts[min(texts)], "```"))
    if table.names and len(texts) == len(cells):
        are_names = (_each(pc.equal, text, table.names[at]) for at, text in texts.items())
        noise = pc.or_kleene(noise, reduce(pc.and_, are_names))
    return noise.fill_null(False)


def _each(test: Callable[..., pa.Array], cells: pa.Array, *arguments: str) -> pa.Array:
    return test(cells.dictionary, *arguments).take(cells.indices) if cells.type == TEXT else test(cells, *arguments)
