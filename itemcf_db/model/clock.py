"""How much an event still counts. Age is the number of events that came later, not a span of time, so a quiet
month or an old data set changes nothing.

Time is cut into ticks. The events of one tick have no order, and each gets the tick's mean weight.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import NO_TIME, Array, Clock
from itemcf_db.model.kernels.ticks import tick_of

TICKS = 200  # of equal size, and as many again that shrink towards the present
TICKS_PER_HALF_LIFE = 16  # for events that arrive later


class Ticks(NamedTuple):
    ends: Array
    """The latest time in each."""
    counts: Array

    def up_to(self, last: int) -> "Ticks":
        return Ticks(self.ends[: last + 1], self.counts[: last + 1])

    def cut_before(self, share: float) -> int | None:
        """The last tick that leaves this share of the events after it, or half of those that have times."""
        later = self.counts.sum() - self.counts.cumsum()
        timed = self.counts[self.ends != NO_TIME].sum()
        enough = np.flatnonzero(later >= max(1, min(share * self.counts.sum(), timed / 2)))
        return int(enough[-1]) if len(enough) else None


def divide_time(times: Array) -> Ticks:
    if not len(times):
        return Ticks(np.array([NO_TIME]), np.array([1]))
    ordered, count = np.sort(times), len(times)
    ages = np.concatenate([np.linspace(1, count, TICKS), np.geomspace(1, count, TICKS)]).round().astype(np.int64)
    ends = np.unique(ordered[count - ages])
    return Ticks(ends, np.diff(np.searchsorted(ordered, ends, side="right"), prepend=0))


def make_clock(ticks: Ticks, half_life: float) -> Clock:
    """The latest tick weighs 1, so that with equal times a trend is a plain count."""
    later = (ticks.counts.sum() - ticks.counts.cumsum()) / half_life
    span = ticks.counts / half_life
    mean_weights = 0.5**later * (1 - 0.5**span) / (span * math.log(2))
    latest = float(mean_weights[-1])
    return Clock(ends=ticks.ends, weights=mean_weights / latest, half_life=half_life, now=1 / latest)


def weigh(clock: Clock, times: Array) -> Array:
    if len(clock.ends) == 1:
        return np.broadcast_to(clock.weights, len(times))
    return np.asarray(clock.weights[tick_of(clock.ends, times)])


def advance(clock: Clock, times: Array) -> Clock:
    """The clock after these events. New events weigh more, which ages all stored trends without touching them."""
    arrivals = np.sort(times[(times >= clock.ends[-1]) & (times != NO_TIME)])
    ends, weights = clock.ends.tolist(), clock.weights.tolist()
    step = math.ceil(clock.half_life / TICKS_PER_HALF_LIFE)
    for first in range(0, len(arrivals), step):
        last = min(first + step, len(arrivals)) - 1
        weight = clock.now * 2 ** ((first + last) / 2 / clock.half_life)
        if arrivals[last] == ends[-1] or weight < weights[-1] * 2 ** (1 / TICKS_PER_HALF_LIFE):
            ends[-1] = arrivals[last]
        else:
            ends.append(arrivals[last])
            weights.append(weight)
    now = clock.now * 2 ** (len(arrivals) / clock.half_life)
    return replace(clock, ends=np.array(ends), weights=np.array(weights), now=now)


def has_room(clock: Clock, events: int) -> bool:
    """Whether the weights stay far from the largest float, however many of these events are new."""
    return math.log2(clock.now) + events / clock.half_life < 500
