"""Keeps each item's best few neighbours out of a stream of offers, in bounded memory."""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array, offsets
from itemcf_db.model.kernels.compiling import kernel, whole

LOW_HALF = np.uint64(2**32 - 1)


class Offers(NamedTuple):
    """Candidates for items' lists. A key sorts by score, and then by smaller neighbour."""

    items: Array
    keys: Array
    payloads: Array


class Ranked(NamedTuple):
    """By item, best first."""

    items: Array
    neighbors: Array
    scores: Array
    payloads: Array


class _Heaps(NamedTuple):
    starts: Array
    sizes: Array
    keys: Array
    payloads: Array


class Shortlists:
    """One min-heap per item. The result is that of sorting all offers, and cutting each item's at its capacity."""

    def __init__(self, capacities: Array, floors: Array) -> None:
        starts = offsets(capacities)
        sizes = np.zeros(len(capacities), np.int64)
        self._heaps = _Heaps(starts, sizes, np.empty(starts[-1], np.uint64), np.empty(starts[-1], np.int32))
        self.floors = floors.astype(np.float32)
        """The least score that can still enter each list."""

    def offer(self, offers: Offers) -> None:
        _offer(self._heaps, self.floors, offers)

    def ranked(self) -> Ranked:
        """This uses the heaps up."""
        return _ranked(self._heaps)


@kernel
def make_keys(scores: Array, neighbors: Array) -> Array:
    keys = np.empty(len(scores), np.uint64)
    for at in range(len(scores)):
        keys[at] = make_key(scores[at], neighbors[at])
    return keys


@kernel
def make_key(score: float, neighbor: int) -> np.uint64:
    """Positive floats sort as their bits do."""
    bits = np.uint64(np.float32(score).view(np.uint32))
    return bits << np.uint64(32) | LOW_HALF - np.uint64(neighbor)


@kernel
def score_of(key: np.uint64) -> np.float32:
    return np.uint32(key >> np.uint64(32)).view(np.float32)


@kernel
def push(keys: Array, payloads: Array, size: int, key: np.uint64, payload: np.int32) -> int:
    """Offer a key to the heap that fills `keys`, and return its new size. It is a heap only once it is full."""
    if size < len(keys):
        keys[size], payloads[size] = key, payload
        if size + 1 == len(keys):
            _heapify(keys, payloads)
        return size + 1
    if size and key > keys[0]:
        _sink(keys, payloads, whole(0), key, payload)
    return size


@kernel
def _heapify(keys: Array, payloads: Array) -> None:
    for at in range(len(keys) // 2 - 1, -1, -1):
        _sink(keys, payloads, at, keys[at], payloads[at])


@kernel
def _sink(keys: Array, payloads: Array, at: int, key: np.uint64, payload: np.int32) -> None:
    """Put the key in place `at`, and move it down until both of its children are larger."""
    while 2 * at + 1 < len(keys):
        left, right = np.uint64(2 * at + 1), np.uint64(min(2 * at + 2, len(keys) - 1))
        child = left + np.uint64(keys[right] < keys[left])
        if key <= keys[child]:
            break
        keys[np.uint64(at)], payloads[np.uint64(at)] = keys[child], payloads[child]
        at = whole(child)
    keys[at], payloads[at] = key, payload


@kernel
def _offer(heaps: _Heaps, floors: Array, offers: Offers) -> None:
    starts, sizes, keys, payloads = heaps
    for at in range(len(offers.items)):
        item, key = offers.items[at], offers.keys[at]
        if score_of(key) >= floors[item]:
            start, end = starts[item], starts[item + 1]
            sizes[item] = push(keys[start:end], payloads[start:end], sizes[item], key, offers.payloads[at])
            if sizes[item] == end - start > 0:
                floors[item] = score_of(keys[start])


@kernel
def _ranked(heaps: _Heaps) -> Ranked:
    total = heaps.sizes.sum()
    items, neighbors = np.empty(total, np.int32), np.empty(total, np.int32)
    scores, carried = np.empty(total, np.float32), np.empty(total, np.int32)
    filled = 0
    for item in range(len(heaps.sizes)):
        start, size = heaps.starts[item], heaps.sizes[item]
        keys, payloads = heaps.keys[start : start + size], heaps.payloads[start : start + size]
        _heapify(keys, payloads)
        for last in range(size - 1, -1, -1):  # the least comes off first, and goes last
            at = filled + last
            items[at], neighbors[at] = item, LOW_HALF - (keys[0] & LOW_HALF)
            scores[at], carried[at] = score_of(keys[0]), payloads[0]
            if last:
                _sink(keys[:last], payloads[:last], whole(0), keys[last], payloads[last])
        filled += size
    return Ranked(items, neighbors, scores, carried)
