"""Names the cause when the machine runs out of something."""

import errno
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from itemcf_db.errors import ItemCFError

# Libraries wrap the system's error in types of their own, but keep its words.
NO_ROOM = (os.strerror(errno.ENOSPC), "Disk quota exceeded")
TOO_LARGE = (os.strerror(errno.EFBIG),)
NO_MEMORY = (
    os.strerror(errno.ENOMEM),
    "Out of Memory",
    "bad_alloc",
    "can't start new thread",
    "Failed to launch worker thread",
    "failed to map segment",
)
LEAST_ADDRESS_SPACE = 3_000_000_000  # bytes


def refuse_too_little_address_space() -> None:
    """With too little, the numerical libraries do not raise an error as they load. They exit, or spin for ever."""
    if sys.platform == "win32":
        return
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if 0 < limit < LEAST_ADDRESS_SPACE:
        raise ItemCFError(
            f"This process may use {limit / 1e9:.1f} GB of address space (ulimit -v), and jobs need at least "
            f"{LEAST_ADDRESS_SPACE / 1e9:.0f}, most of it never touched. Raise the limit."
        )


@contextmanager
def explaining_limits(job: str, to_save_memory: str = "Allow it more.") -> Iterator[None]:
    try:
        yield
    except ItemCFError:
        raise
    except Exception as error:
        words = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else str(error)
        if any(phrase in words for phrase in NO_ROOM):
            cause = f"ran out of room in {tempfile.gettempdir()}. Set TMPDIR to a larger disk."
        elif any(phrase in words for phrase in TOO_LARGE):
            cause = "needs larger temporary files than this process may write. Raise the limit (ulimit -f)."
        elif isinstance(error, MemoryError) or any(phrase in words for phrase in NO_MEMORY):
            cause = f"ran out of memory, or reached this process's limit (ulimit -v). {to_save_memory}"
        else:
            raise
        raise ItemCFError(f"{job} {cause}") from error
