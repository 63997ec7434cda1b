"""Counts which items come soon after which, in users' histories. The work is linear in the ratings."""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import NO_TIME, Array
from itemcf_db.model import succession
from itemcf_db.model.kernels.compiling import CACHE_LINE, kernel, prefetch, whole
from itemcf_db.model.kernels.heaps import Offers
from itemcf_db.model.kernels.offering import Lists, Scored, first_offers, room_for, select, with_room

WINDOW, MOST_TIED, TOGETHER = succession.WINDOW, succession.MOST_TIED, succession.TOGETHER
DECAYS = succession.DECAY ** np.arange(WINDOW)
SHARES = succession.mean_decay(succession.DECAY, np.arange(MOST_TIED + 1))
STEP = np.dtype([("row", np.int32), ("place", np.uint32), ("tied", np.int32)])

_weight = kernel(succession.weight)


class Timeline(NamedTuple):
    """Everybody's steps in order of time, user after user, with more than a window's places between users."""

    steps: Array  # of STEP: the item's row, the first place of the tied ratings that it is among, and their number
    row_starts: Array  # each row's run in the next
    steps_by_row: Array
    labels: Array
    size_as_item: Array  # these two go by row
    size_as_successor: Array


@kernel
def in_order(starts: Array, rows: Array, times: Array) -> Array:
    """The steps of the ratings that have a time, by user and then by time, as np.lexsort((times, users)) has them."""
    steps = np.empty(starts[-1] - starts[0], STEP)
    count = place = 0
    for user in range(len(starts) - 1):
        own_rows, own_times = rows[starts[user] : starts[user + 1]], times[starts[user] : starts[user + 1]]
        order = np.argsort(own_times)
        low = 0
        while low < len(order):
            high = low + 1
            while high < len(order) and own_times[order[high]] == own_times[order[low]]:
                high += 1
            if own_times[order[low]] != NO_TIME and high - low <= MOST_TIED:
                for at in order[low:high]:
                    steps[count]["row"], steps[count]["place"], steps[count]["tied"] = own_rows[at], place, high - low
                    count += 1
            place += high - low
            low = high
        place += WINDOW
    return steps[:count]


@kernel
def group_by_row(steps: Array, size: int) -> tuple[Array, Array]:
    """Where each row's run starts, and np.argsort(steps["row"], kind="stable"), as a counting sort."""
    row_starts = np.zeros(size + 1, np.int64)
    for at in range(len(steps)):
        row_starts[steps[at]["row"] + 1] += 1
    row_starts = row_starts.cumsum()
    grouped, cursor = np.empty(len(steps), np.uint32), row_starts[:-1].copy()
    for at in range(len(steps)):
        row = steps[at]["row"]
        grouped[cursor[row]] = at
        cursor[row] += 1
    return row_starts, grouped


@kernel
def successors_block(timeline: Timeline, rows: tuple[int, int], lists: Lists) -> Offers:
    """Offers in both directions, from the pairs of rows[0] <= row < rows[1] with all earlier rows."""
    size = len(timeline.labels)
    counts, others = np.zeros((size, 2)), np.empty(size + 1, np.uint32)
    forward, backward, unused = np.empty(size, np.float32), np.empty(size, np.float32), np.zeros(size, np.int32)
    as_item, as_successor = timeline.size_as_item, timeline.size_as_successor
    offers, offered = room_for(whole(0)), whole(0)
    for row in range(rows[0], rows[1]):
        counts[row, 0] = 1  # so that it is never listed
        found = _count_around(timeline, row, counts, others)
        counts[row, 0] = counts[row, 1] = 0
        for at in range(found):
            other = others[at]
            after, before = counts[other, 0], counts[other, 1]
            forward[at] = _weight(after, before, as_item[row], as_successor[other])
            backward[at] = _weight(before, after, as_item[other], as_successor[row])
            counts[other, 0] = counts[other, 1] = 0
        offers = with_room(offers, offered, 2 * found)
        offered = select(
            timeline.labels, row, Scored(others[:found], unused, forward, backward), lists, offers, offered
        )
    return first_offers(offers, offered)


@kernel
def _count_around(timeline: Timeline, row: int, counts: Array, others: Array) -> int:
    """Add up the earlier rows that came after this one in counts[:, 0], and before it in counts[:, 1].

    They are listed in `others`, and their number is returned.
    """
    steps, found = timeline.steps, 0
    own_steps = timeline.steps_by_row[timeline.row_starts[row] : timeline.row_starts[row + 1]]
    for number in range(len(own_steps)):
        _fetch_around(steps, whole(own_steps[min(number + 4, len(own_steps) - 1)]))
        own_at = whole(own_steps[number])
        own_place, own_tied = whole(steps[own_at]["place"]), steps[own_at]["tied"]
        for side, direction in ((0, 1), (1, -1)):
            at = own_at + direction
            while 0 <= at < len(steps):
                step = steps[np.uint64(at)]
                at += direction
                distance = direction * (whole(step["place"]) - own_place)
                between = distance - (step["tied"] if side else own_tied)
                if between >= WINDOW:
                    break
                # Later rows all go to the row's own cell: a branch here would be mispredicted half of the time.
                other = np.uint32(min(step["row"], row))
                others[found] = other
                found += counts[other, 0] + counts[other, 1] == 0
                if distance:
                    counts[other, side] += DECAYS[np.uint64(between)] * SHARES[own_tied] * SHARES[step["tied"]]
                else:
                    counts[other, 0] += TOGETHER * SHARES[own_tied]
                    counts[other, 1] += TOGETHER * SHARES[own_tied]
    return found


@kernel
def _fetch_around(steps: Array, at: int) -> None:
    """Each step lies somewhere else in memory, as in `accumulate`."""
    for offset in range(-2 * CACHE_LINE, 3 * CACHE_LINE, CACHE_LINE):
        prefetch(steps.ctypes.data + np.uint64(max(at * steps.itemsize + offset, 0)))
