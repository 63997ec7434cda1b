"""Lets the two ends of a stream work at once."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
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


def finished(started: Iterable[Future[T]], *, ahead: int) -> Iterator[T]:
    """In order. `started` is drawn on only so far ahead, which bounds memory."""
    running: deque[Future[T]] = deque()
    for future in started:
        running.append(future)
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
