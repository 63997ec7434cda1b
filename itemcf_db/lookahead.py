"""Lets the two ends of a stream work at once."""

from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def one_ahead(items: Iterable[T]) -> Generator[T, None, None]:
    """Each item is made in another thread while the caller uses the one before. None ends the stream."""
    source = iter(items)
    with ThreadPoolExecutor(1) as maker:
        upcoming = maker.submit(next, source, None)
        while (item := upcoming.result()) is not None:
            upcoming = maker.submit(next, source, None)
            yield item
