"""Finds the tick of each time."""

import numpy as np

from itemcf_db.arrays import Array
from itemcf_db.model.kernels.compiling import kernel

BLOCK = 512  # times


def tick_of(ends: Array, times: Array) -> Array:
    """np.searchsorted(ends[:-1], times), many times as fast."""
    return _search(ends, np.require(times, requirements=["C", "W"]))


@kernel
def _search(ends: Array, times: Array) -> Array:
    ticks = np.zeros(len(times), np.uint32)
    for start in range(0, len(times), BLOCK):
        firsts, sought, length = ticks[start : start + BLOCK], times[start : start + BLOCK], len(ends)
        # A block takes each step together, with no branch on the data, so the processor never waits.
        while length > 1:
            half = np.uint32(length // 2)
            for at in range(len(firsts)):
                firsts[at] += half * np.uint32(ends[np.uint32(firsts[at] + half - np.uint32(1))] < sought[at])
            length -= length // 2
    return ticks.view(np.int32)
