"""Splits lines into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from itemcf_db.inputs.cells import MOST_COLUMNS, Cells
from itemcf_db.inputs.columns import Wanted
from itemcf_db.inputs.header import HEADER_WITHIN, trimmed
from itemcf_db.inputs.table import SAMPLE_ROWS

SEPARATORS = ("::", "\t", ";", "|", ",", " ")
FEW_COLUMNS = 10  # Arrow pads each blank line to the full width, which matters only above this
STAND_IN = "\x1e"  # for ::, since parsers take one character


def find_separator(chunk: str, wanted: Wanted) -> str:
    lines = [line for line in chunk.split("\n", SAMPLE_ROWS)[:-1] if line.strip()]

    def merit(separator: str) -> tuple[int, bool, float, float]:
        rows = [trimmed(cells) for _, cells in _quoted_rows(1, [line + "\n" for line in lines], separator)]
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


def split_cells(chunks: Iterable[tuple[int, str]], separator: str) -> Iterator[Cells]:
    unfinished: list[str] = []  # the start of a quoted value that runs on into the next chunk
    line = 1
    for line, chunk in chunks:
        if not unfinished and (rows := _whole_lines(chunk, separator)) is not None:
            tidy = not any(mark in chunk for mark in " \t\xa0'" if mark != separator or '"' in chunk)
            yield Cells(pa.array(np.arange(line, line + len(rows))), rows, tidy)
        else:
            lines = unfinished + [text + "\n" for text in chunk.split("\n")[:-1]]
            first, unfinished = line - len(unfinished), []
            yield from Cells.batches(_quoted_rows(first, lines, separator, unfinished))
            line = first + len(lines)
    yield from Cells.batches(_quoted_rows(line - len(unfinished), unfinished, separator))


def _whole_lines(chunk: str, separator: str) -> pa.Array | None:
    """One row per line, by Arrow. None where quotes leave any doubt that this is right."""
    quoted = '"' in chunk
    if separator == "::" and not quoted and STAND_IN not in chunk:
        chunk, separator = chunk.replace(separator, STAND_IN), STAND_IN
    text = pa.array([chunk])
    columns = chunk.count(separator, 0, chunk.index("\n")) + 1  # too many, if some separators are quoted
    fits_in_columns = columns <= FEW_COLUMNS or (columns <= MOST_COLUMNS and "\n\n\n" not in chunk)
    if separator not in ("::", " ") and fits_in_columns and (not quoted or _quotes_are_regular(text, separator)):
        with suppress(pa.ArrowInvalid):  # rows of different widths
            return _even_rows(text[0].as_buffer(), separator, columns)
    if quoted:
        return None
    lines = pc.split_pattern(text, "\n").flatten()[:-1]
    if separator == " ":
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    return pc.split_pattern(lines, separator)


def _quotes_are_regular(text: pa.Array, separator: str) -> bool:
    """Whether each cell either has no quote, or is quoted from end to end on one line."""
    cell = rf'("([^"\n]|"")*"|[^"{separator}\n]*)'
    return bool(pc.match_substring_regex(text, rf"^({cell}[{separator}\n])*$")[0].as_py())


def _even_rows(text: pa.Buffer, separator: str, columns: int) -> pa.StructArray:
    table = pa.csv.read_csv(
        text,
        pa.csv.ReadOptions(autogenerate_column_names=True, use_threads=False, block_size=len(text) + 1),
        pa.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        pa.csv.ConvertOptions(column_types={f"f{at}": pa.string() for at in range(columns)}, check_utf8=False),
    )
    return table.to_batches()[0].to_struct_array()


def _quoted_rows(
    first: int, lines: list[str], separator: str, unfinished: list[str] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """A line whose quotes break the rules of CSV, such as `"Weird Al" Yankovic`, keeps them as text."""
    stand_in = separator if len(separator) == 1 else STAND_IN
    source = lines if stand_in == separator else [line.replace(separator, stand_in) for line in lines]
    done = 0
    while done < len(lines):
        start = done
        rest = (source[at] for at in range(start, len(source)))
        reader = csv.reader(rest, delimiter=stand_in, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                if _swallows_rows(lines[done : start + reader.line_num], separator, len(cells)):
                    raise csv.Error("stray quotes")
                yield (
                    first + done,
                    cells if stand_in == separator else [c.replace(stand_in, separator) for c in cells],
                )
                done = start + reader.line_num
        except csv.Error as error:
            if unfinished is not None and "end of data" in str(error):
                unfinished.extend(lines[done:])
                return
            yield first + done, _loosely(lines[done].rstrip("\n"), separator)
            done += 1


def _swallows_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether one stray quote has paired with another some rows down: each line is a whole row by itself."""
    if len(lines) < 2 or width < 3 or any(line.count(separator) != width - 1 for line in lines):
        return False
    # Prose has commas and spaces of its own, so there the lines must also start as rows do.
    return separator not in ",; " or all(re.match(r"\S*\d", line.split(separator)[0]) for line in lines)


def _loosely(line: str, separator: str) -> list[str]:
    # A separator still does not count inside a cell that is quoted from end to end.
    mark = re.escape(separator)
    cells = re.findall(rf'(?:^|{mark})(?: *"((?:[^"\\]|\\.)*|.*?)" *(?={mark}|$)|(.*?)(?={mark}|$))', line)
    return [re.sub(r'["\\]"', '"', quoted) or bare for quoted, bare in cells]
