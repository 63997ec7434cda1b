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
    return _ticks_ending_at(ordered[count - ages], ordered)


def make_clock(ticks: Ticks, half_life: float) -> Clock:
    """The latest tick weighs 1, so that with equal times a trend is a plain count."""
    weights = _mean_weights(ticks.counts, half_life)
    latest = float(weights[-1])
    return Clock(ends=ticks.ends, weights=weights / latest, half_life=half_life, now=1 / latest)


def weigh(clock: Clock, times: Array) -> Array:
    if len(clock.ends) == 1:
        return np.broadcast_to(clock.weights, len(times))
    return np.asarray(clock.weights[tick_of(clock.ends, times)])


def advance(clock: Clock, times: Array, *, present: int) -> Clock:
    """The clock after these events. New events weigh more, which ages all stored trends without touching them."""
    times = times[times != NO_TIME]
    if (times <= present).any():  # a stray time that lies ahead must not hold the clock until then
        clock = replace(clock, ends=np.minimum(clock.ends, present))
    # An event that joins an old tick, as one of today's does where times are dates, ages the rest by its weight.
    joining = float(weigh(clock, times[times <= clock.ends[-1]]).sum())
    now = clock.now + joining * math.log(2) / clock.half_life

    later = np.sort(times[times > clock.ends[-1]])
    if not len(later):
        return replace(clock, now=now)
    step = math.ceil(clock.half_life / TICKS_PER_HALF_LIFE)
    new = _ticks_ending_at(later[::-step], later)
    now *= 2 ** (len(later) / clock.half_life)
    ends, weights = clock.ends.tolist(), clock.weights.tolist()
    for end, weight in zip(new.ends, now * _mean_weights(new.counts, clock.half_life), strict=True):
        if weight < weights[-1] * 2 ** (1 / TICKS_PER_HALF_LIFE):
            ends[-1] = end
        else:
            ends.append(end)
            weights.append(weight)
    return replace(clock, ends=np.array(ends), weights=np.array(weights), now=now)


def has_room(clock: Clock, events: int) -> bool:
    """Whether the weights stay far from the largest float, however many of these events are new."""
    return math.log2(clock.now) + events / clock.half_life < 500


def _ticks_ending_at(times: Array, ordered: Array) -> Ticks:
    ends = np.unique(times)
    return Ticks(ends, np.diff(np.searchsorted(ordered, ends, side="right"), prepend=0))


def _mean_weights(counts: Array, half_life: float) -> Array:
    """Of each tick's events, where the next event to come weighs 1."""
    later, span = (counts.sum() - counts.cumsum()) / half_life, counts / half_life
    return np.asarray(0.5**later * (1 - 0.5**span) / (span * math.log(2)))
