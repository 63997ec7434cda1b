"""A short cut for batches in which every wanted cell is a plain number or word, and so needs no staging steps."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from itemcf_db.inputs.cells import cell_name

PLAIN_WORD = r"^[a-mo-zA-MO-Z0-9#][-\w]{0,99}$"  # placeholders such as NULL start with an n
STAGED_AS = {
    "user": pa.field("user_number", pa.int64()),
    "item": pa.field("item_number", pa.int64()),
    "rating": pa.field("rating_value", pa.float64()),
    "amount": pa.field("rating_value", pa.float64()),
    "kind": pa.field("kind_text", pa.string()),
    "basket": pa.field("basket_text", pa.string()),
    "time": pa.field("time_number", pa.float64()),
}


def set_aside(batches: pa.RecordBatchReader, roles: dict[str, int], file: Path) -> pa.RecordBatchReader:
    """Stages the plain batches in `file` as the others are read from the result."""
    ones = [] if roles.keys() & {"rating", "amount"} else [STAGED_AS["rating"]]
    schema = pa.schema([("line", pa.int64()), *(STAGED_AS[role] for role in roles), *ones])

    def others() -> Iterator[pa.RecordBatch]:
        with pq.ParquetWriter(file, schema, compression="none", use_dictionary=False) as writer:
            for batch in batches:
                numbers = [_numbers(batch[cell_name(at)], STAGED_AS[role].type) for role, at in roles.items()]
                if any(column is None for column in numbers) or batch["overflow"].true_count:
                    yield batch
                else:
                    events = [pa.repeat(1.0, len(batch)) for _ in ones]
                    writer.write(pa.record_batch([batch["line"], *numbers, *events], schema=schema))

    return pa.RecordBatchReader.from_batches(batches.schema, others())


def _numbers(cells: pa.Array, kind: pa.DataType) -> pa.Array | None:
    if cells.null_count or (kind == pa.int64() and not _spelt_as_printed(cells)):
        return None
    if kind == pa.string():
        return None if pc.match_substring_regex(cells, PLAIN_WORD).false_count else cells
    with suppress(pa.ArrowInvalid):
        numbers = cells.cast(kind)
        return None if pc.is_finite(numbers).false_count else numbers
    return None


def _spelt_as_printed(ids: pa.Array) -> bool:
    padded = pc.and_(pc.starts_with(ids, "0"), pc.greater(pc.binary_length(ids), 1))
    return not pc.ascii_is_decimal(ids).false_count and not padded.true_count
