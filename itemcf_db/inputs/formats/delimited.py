"""Tables from lines with a separator. Arrow splits a chunk of regular lines, and the csv module any other."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from itemcf_db.inputs.formats.text import MAX_LINE, Chunks
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.inputs.guess.header import HEADER_WITHIN, find_layout, trimmed
from itemcf_db.inputs.table import SAMPLE_ROWS, Batch, Batches, Table, batches_of_rows

SEPARATORS = ("::", "\t", ";", "|", ",", " ")
STAND_IN = "\x1e"  # for ::, since parsers take one character


def table_of_lines(label: str, first_chunk: str, chunks: Chunks, wanted: Wanted) -> Table:
    lines = _lines(first_chunk[: MAX_LINE + 1])
    separator = _find_separator(lines[:SAMPLE_ROWS], wanted)
    head = islice(_rows(1, lines, separator), SAMPLE_ROWS)
    names, sample, width, first_line = find_layout(label, head, wanted)

    def read(places: Sequence[int]) -> Batches:
        for batch in split(chunks, separator, width, places):
            start = int(np.searchsorted(batch.lines, first_line))
            columns = {at: column[start:] for at, column in batch.columns.items()}
            yield Batch(batch.lines[start:], columns, batch.overflow and batch.overflow[start:])

    return Table(label=label, names=names, sample=sample, width=width, read=read, unit="line", typed=False)


def split(chunks: Chunks, separator: str, width: int, places: Sequence[int]) -> Batches:
    unfinished: list[str] = []  # the start of a quoted value that runs on into the next chunk
    line = 1
    for line, chunk in chunks:
        if not unfinished and (batch := _regular_rows(line, chunk, separator, width, places)):
            yield batch
            continue
        lines = unfinished + _lines(chunk)
        first, unfinished = line - len(unfinished), []
        yield from batches_of_rows(_rows(first, lines, separator, unfinished), width, places)
        line = first + len(lines)
    yield from batches_of_rows(_rows(line - len(unfinished), unfinished, separator), width, places)


def _lines(chunk: str) -> list[str]:
    return [line + "\n" for line in chunk.split("\n")[:-1]]


def _find_separator(lines: list[str], wanted: Wanted) -> str:
    def merit(separator: str) -> tuple[int, bool, float, float]:
        rows = [trimmed(cells) for _, cells in _rows(1, [line for line in lines if line.strip()], separator)]
        named = max(map(wanted.recognised, rows[:HEADER_WITHIN]), default=0)
        # Under the wrong separator the first cell still holds the right one.
        split = [cells for cells in rows if len(cells) > 1 and not re.search(r"::|[\t;|,]|^\w+ \w+ \d+$", cells[0])]
        share = len(split) / max(len(rows), 1)
        steadiness = max(Counter(map(len, split)).values(), default=0)
        # Titles and names hold spaces, so a space wins only where nothing else is likely.
        likely = separator != " " and (share >= 0.5 or named >= 2)
        return (named >= 2) + (named >= 2 and likely), likely, share, steadiness

    best = max(SEPARATORS, key=merit)
    return best if any(merit(best)) else ","


def _regular_rows(line: int, chunk: str, separator: str, width: int, places: Sequence[int]) -> Batch | None:
    """None unless each line is one row, all of one width, with no quote out of place."""
    quoted = '"' in chunk
    if separator == "::" and not quoted and STAND_IN not in chunk:
        chunk, separator = chunk.replace(separator, STAND_IN), STAND_IN
    text = pa.array([chunk])
    count = len(next(_rows(1, [chunk[: chunk.index("\n") + 1]], separator))[1])
    cell = rf'("([^"\n]|"")*"|[^"{separator}\n]*)'
    if (
        separator == "::"
        or not max(places) < count <= 2 * len(chunk) / chunk.count("\n")  # Arrow pads blank lines to the full width
        or (separator == " " and pc.match_substring_regex(text, r"(^|\s) |\t").true_count)
        or (quoted and pc.match_substring_regex(text, rf"^({cell}[{separator}\n])*$").false_count)
    ):
        return None
    names = {at: str(at) for at in (*places, *range(width, count))}
    try:
        rows = pa.csv.read_csv(
            text[0].as_buffer(),
            pa.csv.ReadOptions(column_names=list(map(str, range(count))), use_threads=False, block_size=text.nbytes),
            pa.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pa.csv.ConvertOptions(
                include_columns=list(names.values()),
                column_types=dict.fromkeys(names.values(), pa.string()),
                check_utf8=False,
            ),
        ).to_batches()[0]
    except pa.ArrowInvalid:
        return None
    extras = [rows[names[at]] for at in range(width, count)]
    overflow = pc.not_equal(pc.utf8_trim_whitespace(pc.binary_join_element_wise(*extras, "")), "") if extras else None
    return Batch(pa.array(np.arange(line, line + len(rows))), {at: rows[names[at]] for at in places}, overflow)


def _rows(
    first: int, lines: list[str], separator: str, unfinished: list[str] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """A line whose quotes break the rules of CSV, such as `"Weird Al" Yankovic`, keeps them as text."""
    stand_in = separator if len(separator) == 1 else STAND_IN
    done = 0
    while done < len(lines):
        start = done
        rest = (lines[at].replace(separator, stand_in) for at in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=stand_in, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                end = start + reader.line_num
                if end > done + 1 and _swallows_rows(lines[done:end], separator, len(cells)):
                    raise csv.Error("stray quotes")
                restored = cells if stand_in == separator else [cell.replace(stand_in, separator) for cell in cells]
                yield first + done, restored
                done = end
        except csv.Error as error:
            if unfinished is not None and "end of data" in str(error):
                unfinished.extend(lines[done:])
                return
            yield first + done, _loosely(lines[done].rstrip("\n"), separator)
            done += 1


def _swallows_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether one stray quote has paired with another some rows down: each line is a whole row by itself."""
    if width < 3 or any(line.count(separator) != width - 1 for line in lines):
        return False
    # Prose has commas and spaces of its own, so there the lines must also start as rows do.
    return separator not in ",; " or all(re.match(r"\S*\d", line.split(separator)[0]) for line in lines)


def _loosely(line: str, separator: str) -> list[str]:
    # A separator still does not count inside a cell that is quoted from end to end.
    mark = re.escape(separator)
    cells = re.findall(rf'(?:^|{mark})(?: *"((?:[^"\\]|\\.)*|.*?)" *(?={mark}|$)|(.*?)(?={mark}|$))', line)
    return [re.sub(r'["\\]"', '"', quoted) or bare for quoted, bare in cells]
