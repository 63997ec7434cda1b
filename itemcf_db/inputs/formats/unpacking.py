"""Gets from what the caller named (a folder, an archive, standard input) to one plain file."""

import bz2
import errno
import gzip
import lzma
import re
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, Any

from itemcf_db.errors import ItemCFError

MAX_UNPACKED = 64 * 2**30
MAX_RATIO = 200  # tables pack about 5 to 1
RATIO_FROM = 2**28
OUR_OWN_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # no fault of the input's
OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zX": lzma.open}
# The names in MovieLens releases and their like, then anything that hints at the right thing.
USUAL_FILES = {
    "ratings": (r"u\.data|ratings?\..+|user_artists\.dat", r".*(rating|review|interaction).*"),
    "items": (r"u\.item|(movies?|items|artists|products|books)\..+", r".*(movie|item|product)s\..*"),
}


def unpack(source: Any, kind: str, scratch: Path) -> tuple[Path, str]:
    """A plain file, and what to call it in messages."""
    if hasattr(source, "read"):
        path, label = _spool(source, "the input", scratch), "the input"
    elif str(source) == "-":
        path, label = _spool(sys.stdin.buffer, "standard input", scratch), "standard input"
    else:
        path, label = Path(source).expanduser(), str(source)
    try:
        if path.is_dir():
            path = path / _pick([entry.name for entry in path.iterdir() if entry.is_file()], kind, label)
            label = str(path)
        elif not path.is_file():  # a pipe can be read only once
            with path.open("rb") as pipe:
                path = _spool(pipe, label, scratch)
        if found := re.match(rb"\x1f\x8b|BZh(?=\d)|\xfd7zX", magic(path)):
            with OPENERS[found[0]](path) as packed:
                path = _spool(packed, label, scratch, path.stat().st_size)
        if magic(path) == b"PK\3\4":
            path, label = _unzip(path, label, kind, scratch)
    except FileNotFoundError:
        raise ItemCFError(f"There is no file {label}. Check the path.") from None
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError) as error:
        if getattr(error, "errno", None) in OUR_OWN_DISK:
            raise
        raise ItemCFError(f"{label} cannot be read: {error}. Check that it is whole and yours to read.") from None
    return path, label


def magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _unzip(path: Path, label: str, kind: str, scratch: Path) -> tuple[Path, str]:
    with zipfile.ZipFile(path) as archive:
        members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
        if {"[Content_Types].xml", "mimetype"} & members.keys():  # a workbook
            _check_size(sum(member.file_size for member in members.values()), path.stat().st_size, label)
            return path, label
        member = members[_pick(list(members), kind, label)]
        _check_size(member.file_size, member.compress_size, label)
        with archive.open(member) as packed:
            return _spool(packed, label, scratch), f"{member.filename} in {label}"


def _pick(names: list[str], kind: str, label: str) -> str:
    names = sorted(name for name in names if not re.search(r"(^|/)(\.|__MACOSX|readme|licen[sc]e)", name.lower()))
    for pattern in (*USUAL_FILES[kind], ".*" if kind == "ratings" else "(?!.*rating).*"):
        found = [name for name in names if re.fullmatch(pattern, PurePosixPath(name).name.lower())]
        if len(found) == 1:
            return found[0]
        if found:
            break
    raise ItemCFError(f"Cannot tell which file in {label} holds the {kind}: {names!s:.300}. Name the file or files.")


def _spool(stream: IO[Any], label: str, scratch: Path, packed_size: int | None = None) -> Path:
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as file:
        while chunk := stream.read(2**22):
            file.write(chunk.encode() if isinstance(chunk, str) else chunk)
            _check_size(file.tell(), packed_size or file.tell(), label)
    return Path(file.name)


def _check_size(size: int, packed_size: int, label: str) -> None:
    if size > min(MAX_UNPACKED, max(RATIO_FROM, MAX_RATIO * packed_size)):
        raise ItemCFError(
            f"{label} unpacks to more than the limit: {MAX_UNPACKED // 2**30} GiB, or {MAX_RATIO} times its packed "
            "size. If it really is a table, unpack it yourself and load the file."
        )
