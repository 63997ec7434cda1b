"""Keeps each item's best few neighbours out of a stream of offers, in bounded memory."""

import numpy as np

from itemcf_db.arrays import Array, Pairs, offsets
from itemcf_db.model.compiled import kernel, leaf, prefetch, whole

LOW_HALF = np.uint64(2**32 - 1)


class Shortlists:
    """One min-heap per item, of keys that sort by score and then by smaller neighbour, each with a payload."""

    def __init__(self, capacities: Array, floors: Array | None = None) -> None:
        self._starts = offsets(capacities)
        self._sizes = np.zeros(len(capacities), np.int64)
        self._keys = np.empty(self._starts[-1], np.uint64)
        self._payloads = np.empty(self._starts[-1], np.int32)
        self.floors = np.zeros(len(capacities), np.float32) if floors is None else floors.astype(np.float32)
        """The least score that can still enter each list."""

    def offer(self, items: Array, keys: Array, payloads: Array) -> None:
        _offer(self._starts, self._sizes, self._keys, self._payloads, self.floors, items, keys, payloads)

    def ranked(self) -> tuple[Array, Array, Array, Array]:
        """Items, neighbours, scores and payloads: by item, best first."""
        return _ranked(self._starts, self._sizes, self._keys, self._payloads)


def best_pairs(pairs: Pairs, by: str, limit: int | None, floors: Array) -> Pairs:
    """Each item's `limit` pairs of largest absolute value, in order. Raises the floors of full lists."""
    counts = np.bincount(pairs.items, minlength=len(floors))
    lists = Shortlists(np.minimum(counts, limit or len(floors)), floors)
    bits = np.abs(pairs.values[by]).astype(np.float32).view(np.uint32).astype(np.uint64)
    keys = bits << np.uint64(32) | LOW_HALF - pairs.neighbors.astype(np.uint64)
    lists.offer(pairs.items.astype(np.int32), keys, np.arange(len(keys), dtype=np.int32))
    full = counts >= (limit or np.inf)
    floors[full] = lists.floors[full]
    return pairs.take(lists.ranked()[3])


@kernel
def make_key(score: float, neighbor: int) -> np.uint64:
    """Positive floats sort as their bits do."""
    bits = np.uint64(np.float32(score).view(np.uint32))
    return bits << np.uint64(32) | LOW_HALF - np.uint64(neighbor)


@kernel
def score_of(key: np.uint64) -> np.float32:
    return np.uint32(key >> np.uint64(32)).view(np.float32)


@leaf
def push(keys: Array, payloads: Array, start: int, size: int, capacity: int, key: np.uint64, payload: int) -> int:
    """Offer a key to the heap at `start`, and return its new size. It is a heap only once it is full."""
    if size < capacity:
        keys[start + size], payloads[start + size] = key, payload
        if size + 1 == capacity:
            _heapify(keys, payloads, start, capacity)
        return size + 1
    if capacity and key > keys[start]:
        _sink(keys, payloads, start, size, whole(0), key, np.int32(payload))
    return size


@leaf
def _heapify(keys: Array, payloads: Array, start: int, size: int) -> None:
    for at in range(size // 2 - 1, -1, -1):
        _sink(keys, payloads, start, size, at, keys[start + at], payloads[start + at])


@leaf
def _sink(keys: Array, payloads: Array, start: int, size: int, at: int, key: np.uint64, payload: np.int32) -> None:
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += keys[np.uint64(start + min(child + 1, size - 1))] < keys[np.uint64(start + child)]
        below, here = np.uint64(start + child), np.uint64(start + at)
        if key <= keys[below]:
            break
        keys[here], payloads[here] = keys[below], payloads[below]
        at = child
    keys[start + at], payloads[start + at] = key, payload


@leaf
def _offer(
    starts: Array, sizes: Array, keys: Array, payloads: Array, floors: Array,
    items: Array, new_keys: Array, new_payloads: Array,
) -> None:  # fmt: skip
    for at in range(len(items)):
        # Offers hop between heaps, so fetch in two steps what later ones will touch.
        far, near = items[min(at + 16, len(items) - 1)], items[min(at + 8, len(items) - 1)]
        prefetch(starts, far), prefetch(sizes, far), prefetch(floors, far)
        slot = starts[near] + (sizes[near] if starts[near] + sizes[near] < starts[near + 1] else 0)
        prefetch(keys, slot), prefetch(payloads, slot)
        item = items[at]
        if score_of(new_keys[at]) >= floors[item]:
            start, capacity = starts[item], starts[item + 1] - starts[item]
            sizes[item] = push(keys, payloads, start, sizes[item], capacity, new_keys[at], new_payloads[at])
            if sizes[item] == capacity and capacity:
                floors[item] = score_of(keys[start])


@kernel
def _ranked(starts: Array, sizes: Array, keys: Array, payloads: Array) -> tuple[Array, Array, Array, Array]:
    total = sizes.sum()
    items, neighbors = np.empty(total, np.int32), np.empty(total, np.int32)
    scores, carried = np.empty(total, np.float32), np.empty(total, np.int32)
    filled = 0
    for item in range(len(sizes)):
        start = starts[item]
        _heapify(keys, payloads, start, sizes[item])
        for last in range(sizes[item] - 1, -1, -1):
            at = filled + last
            items[at], neighbors[at] = item, LOW_HALF - (keys[start] & LOW_HALF)
            scores[at], carried[at] = score_of(keys[start]), payloads[start]
            _sink(keys, payloads, start, last, whole(0), keys[start + last], payloads[start + last])
        filled += sizes[item]
    return items, neighbors, scores, carried
