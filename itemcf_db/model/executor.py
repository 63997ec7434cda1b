"""Runs blocks of work on local threads or on a Dask cluster."""

import os
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from itemcf_db.arrays import Array, offsets
from itemcf_db.errors import ItemCFError
from itemcf_db.lookahead import finished

T = TypeVar("T")


@dataclass(frozen=True)
class Executor:
    submit: Callable[..., Any]
    share: Callable[[Any], Any]
    """Sends a large argument to the workers once, and returns what to pass in its place."""
    width: int

    def map(self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Results in order. Only a few calls run ahead, which bounds memory."""
        return finished((self.submit(function, *arguments) for arguments in calls), ahead=self.width + 1)

    def blocks(self, costs: Array, smallest: float = 2e6, largest: float = 1.5e7) -> list[tuple[int, int]]:
        """Cut rows into runs of about equal cost."""
        total = offsets(costs)
        size = min(max(total[-1] / (8 * self.width), smallest), largest)
        cuts = np.searchsorted(total, np.arange(size, total[-1], size))
        return list(pairwise(np.unique([0, *cuts, len(costs)]).tolist()))


def _run_now(function: Callable[..., T], *arguments: Any) -> Future[T]:
    done: Future[T] = Future()
    done.set_result(function(*arguments))
    return done


IN_THIS_THREAD = Executor(_run_now, lambda value: value, 1)


@contextmanager
def open_executor(*, threads: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    if scheduler is None:
        width = threads or _usable_cores()
        with ThreadPoolExecutor(width) as pool:
            yield Executor(pool.submit, lambda value: value, width)
        return
    try:
        from distributed import Client
    except ImportError:
        raise ItemCFError('A scheduler needs Dask. In the checkout, run: pip install ".[dask]"') from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=30)
    except (OSError, ValueError) as error:
        raise ItemCFError(f"No Dask workers answer at {scheduler}: {error}. Check the address.") from None
    with client:
        yield Executor(
            lambda function, *arguments: client.submit(_call, _name_of(function), *arguments, pure=False),
            # Every worker gets a copy, so the loss of one loses nothing.
            lambda value: client.scatter([value], broadcast=True, hash=False)[0],
            sum(client.nthreads().values()),
        )


def _name_of(function: Callable[..., Any]) -> str:
    """A worker imports a kernel by its name, and finds it in Numba's cache. A pickled one it would compile again."""
    return f"{function.__module__}:{function.__qualname__}"


def _call(name: str, *arguments: Any) -> Any:
    return pkgutil.resolve_name(name)(*arguments)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
