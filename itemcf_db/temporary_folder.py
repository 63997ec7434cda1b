"""A temporary folder that does not outlive a killed process for long."""

import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX = "itemcf-staging-"
_TO_REMOVE: list[str] = []


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Its owner holds a lock in it, so a folder whose lock is free has been abandoned."""
    _remove_abandoned()
    # Once the lock is free, another process may be clearing the folder up too.
    folder = tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True)
    with folder as name, FileLock(Path(name, "lock")), removed_on_sigterm(name):
        rows = Path(name, "rows")
        rows.mkdir()
        yield rows


@contextmanager
def removed_on_sigterm(folder: str) -> Iterator[None]:
    """SIGTERM still ends the process at once. A program that handles the signal itself is left to do so."""
    handler = signal.getsignal(signal.SIGTERM)
    if threading.current_thread() is not threading.main_thread() or handler not in (signal.SIG_DFL, _remove_and_end):
        yield
        return
    _TO_REMOVE.append(folder)
    signal.signal(signal.SIGTERM, _remove_and_end)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, handler)
        _TO_REMOVE.remove(folder)


def _remove_and_end(number: int, _: object) -> None:
    for folder in _TO_REMOVE:
        shutil.rmtree(folder, ignore_errors=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _remove_abandoned() -> None:
    # `rows` is made after the lock is taken, so a folder that is just being set up is passed over.
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError):  # in use, or somebody else's
            if not folder.is_symlink() and (folder / "rows").is_dir():
                with FileLock(folder / "lock", timeout=0):
                    shutil.rmtree(folder)
