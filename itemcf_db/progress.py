"""How long jobs report progress and time their stages."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the work done, and the total if it is known."""


def silent(stage: str, done: int, total: int | None) -> None:
    """Report to nobody."""


class Stopwatch:
    def __init__(self, progress: Progress = silent) -> None:
        self.progress = progress
        self._seconds: dict[str, float] = {}
        self._started = time.perf_counter()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.progress(name, 0, None)
        started = time.perf_counter()
        yield
        self._seconds[name] = self._seconds.get(name, 0) + time.perf_counter() - started

    def seconds(self) -> dict[str, float]:
        stages = self._seconds | {"total": time.perf_counter() - self._started}
        return {name: round(value, 4) for name, value in stages.items()}
