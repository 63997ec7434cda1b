"""Turns a text file into numbered lines, a chunk at a time."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from itemcf_db.errors import ItemCFError

UTF_8 = "utf_8"
UNREADABLE = "\uffff"  # no text holds this one, whereas an old title may well hold the usual replacement character
MAX_LINE = 2**20  # characters
CHUNK = 2**24

Chunks = Iterator[tuple[int, str]]
"""Whole lines, each ending in a line feed, with the number of the first."""

codecs.register_error("itemcf", lambda error: (UNREADABLE, cast(UnicodeDecodeError, error).end))


@contextmanager
def opened(path: Path, label: str, encoding: str) -> Iterator[IO[str]]:
    """A byte that does not fit becomes UNREADABLE, which makes its row a bad one."""
    try:
        with path.open(encoding=encoding, errors="itemcf") as file:
            yield file
    except LookupError:
        raise ItemCFError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
    except UnicodeError:
        raise ItemCFError(f"{label} is not {encoding}. Save it as UTF-8, or pass --encoding.") from None


def read_chunks(path: Path, label: str, encoding: str) -> Chunks:
    line = 1
    with opened(path, label, encoding) as file:
        while chunk := file.read(CHUNK):
            chunk = (chunk + file.readline(MAX_LINE + 1)).replace("\ufeff", "")
            _refuse_a_long_line(label, line, chunk)
            if line == 1 and re.search(r"\0.\0.\0|[\1-\7]", chunk[:1000]):
                raise ItemCFError(
                    f"{label} is not text in UTF-8, UTF-16 or Windows-1252, nor Parquet or xlsx. "
                    "Save it as UTF-8 CSV, or pass --encoding."
                )
            yield line, chunk if chunk.endswith("\n") else chunk + "\n"
            line += chunk.count("\n")


def guess_encoding(path: Path) -> str:
    """Judged on the first part that is not plain ASCII, wherever in the file that is."""
    with path.open("rb") as file:
        while (sample := file.read(MAX_LINE)) and sample.isascii():
            pass
        sample += file.readline(MAX_LINE)
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    beyond_ascii = re.findall(r"[^\0-\x7f]", sample.decode(errors="itemcf"))
    return UTF_8 if not beyond_ascii or len(beyond_ascii) > 2 * beyond_ascii.count(UNREADABLE) else "cp1252"


def _refuse_a_long_line(label: str, line: int, chunk: str) -> None:
    start = 0
    while len(chunk) - start > MAX_LINE:
        end = chunk.rfind("\n", start, start + MAX_LINE + 1)
        if end < 0:
            line += chunk.count("\n", 0, start)
            raise ItemCFError(
                f"Line {line:,} of {label} is longer than the limit of {MAX_LINE:,} characters. "
                "Check that the file is a table with one row per line."
            )
        start = end + 1
