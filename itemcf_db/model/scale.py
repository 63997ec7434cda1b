"""What the values mean: the ends of their scale, whether they are ratings at all, and what counts as a like.

Each user has one voice here, however many ratings they write.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array, Ratings, Scale
from itemcf_db.errors import LooksLikeCounts
from itemcf_db.model.sums import per_user

SEEN = 0.6  # the preference for an item that was seen but not rated
FEWEST_ZEROS = 50  # fewer may be the commonest value by chance
FEW_USERS = 20  # too few to say what is usual
QUORUM_SHARE = 0.05
USERS_PER_WITNESS = 10_000


class Ends(NamedTuple):
    low: float
    high: float
    usual_low: float
    """The low end that many users reach. A scale may have a rarer step below it, such as 0 out of 10."""


def measure_scale(
    ratings: Ratings, *, typical: Array, feedback: str | None, declared: tuple[float, float] | None
) -> Scale:
    """`typical` holds the values that make the global mean."""
    low, high, usual_low = Ends(*declared, declared[0]) if declared else measure_ends(*extremes(ratings))
    if feedback is None:
        if not declared and _are_counts(ratings, low, high):
            raise LooksLikeCounts(
                f"The values mostly run from {low:g} to {high:g} and most are near the bottom, so they look like "
                'counts, not ratings. Build with feedback="implicit" (--feedback implicit) for counts, '
                'or feedback="explicit" if they are ratings.'
            )
        feedback = "implicit" if low == high else "explicit"
    if feedback == "implicit":
        count = _typical_count(typical)
        return Scale(
            feedback=feedback,
            global_mean=count,
            low=low,
            high=high,
            preference_low=0,
            preference_high=count,
            typical_count=count,
        )
    # Where everybody gave 4 or 5, a 4 is no dislike: an undeclared scale starts at 1 or below.
    bottom = low if declared else min(usual_low, 1.0)
    return Scale(
        feedback=feedback,
        global_mean=float(typical.clip(low, high).mean()) if len(typical) else (low + high) / 2,
        low=low,
        high=high,
        preference_low=bottom + (high - bottom) / 3,
        preference_high=high,
    )


def find_unrated(ratings: Ratings) -> float | None:
    """The lowest value, where it is -1 or 0 below a scale that starts at 1 or more, and is plainly no step of it.

    -1 lies a gap below such a scale. 0 may be a step, unless it is many times as common as the one above.
    Surveys and Jester write 99 instead.
    """
    lowest, highest = extremes(ratings)
    if np.count_nonzero(highest == 99) >= max(quorum(len(highest)), 2) and _is_far_above(99, ratings.values):
        return 99.0
    marks = [mark for mark in (-1.0, 0.0) if np.count_nonzero(lowest == mark) >= max(quorum(len(lowest)), 2)]
    if len(marks) != 1:
        return None
    steps, counts = np.unique(ratings.values[ratings.values >= marks[0]], return_counts=True)
    if len(steps) < 3 or steps[1] < 0.5:
        return None
    is_a_scale = len(steps) > 3  # two steps alone may be like and love, above a dislike
    is_far_below = steps[1] - steps[0] >= (1.5 if is_a_scale else 5) * np.median(np.diff(steps[1:]))
    is_far_commoner = is_a_scale and counts[0] > max(counts[1:].max(), 5 * counts[1], FEWEST_ZEROS)
    return marks[0] if (is_far_below and marks[0] < 0) or is_far_commoner else None


def _is_far_above(mark: float, values: Array) -> bool:
    others = values[values != mark]
    return bool(len(others) and others.min() < others.max() <= 10)


def rated(ratings: Ratings, unrated: float | None) -> Ratings:
    return ratings if unrated is None else ratings.where(ratings.values != unrated)


def extremes(ratings: Ratings) -> tuple[Array, Array]:
    """Each user's lowest and highest rating."""
    has_ratings = ratings.lengths > 0
    lowest, highest = (per_user(combine, ratings, ratings.values)[has_ratings] for combine in (np.minimum, np.maximum))
    return lowest, highest


def measure_ends(lowest: Array, highest: Array) -> Ends:
    """The range that a quorum of users reach, widened to any nearby value that several users witness."""
    users = len(lowest)
    if not users:
        return Ends(0.0, 0.0, 0.0)
    usual_low, usual_high = float(np.sort(lowest)[quorum(users) - 1]), float(np.sort(highest)[-quorum(users)])
    if users < FEW_USERS:
        witnesses, margin = 1, 4 * max(abs(usual_low), abs(usual_high), 1)
    else:
        witnesses, margin = max(3, users // USERS_PER_WITNESS), (usual_high - usual_low) / 4

    # 1 and 0 are near any scale, and -1 is near a scale of thumbs, however seldom they are given.
    ceiling = max(usual_high + margin, 1)
    floor = min(usual_low - margin, 0 if usual_high > 1 else -1)
    high = _outer_end(highest[highest <= ceiling], usual_high, witnesses)
    low = 0.0 - _outer_end(-lowest[lowest >= floor], -usual_low, witnesses)
    low = float(lowest[lowest >= 1].min(initial=low))  # the first to give one star needs no witness
    is_a_step = users >= FEW_USERS and np.count_nonzero(lowest == usual_low) > 1
    return Ends(low, high, usual_low if is_a_step else low)


def quorum(users: int) -> int:
    """How many users it takes to make something usual."""
    return min(users, 2) if users < FEW_USERS else max(3, math.ceil(QUORUM_SHARE * users))


def on_scale(ratings: Ratings, scale: Scale) -> Ratings:
    """A value off the scale counts as the nearest end. The twin of sql/common/_on_scale.sql."""
    if scale.feedback == "implicit" or not is_off_scale(ratings.values, scale).any():
        return ratings
    clipped = ratings.values.clip(scale.low, scale.high)
    return replace(ratings, values=np.where(is_off_scale(ratings.values, scale), clipped, ratings.values))


def is_off_scale(values: Array, scale: Scale) -> Array:
    return np.asarray(((values < scale.low) | (values > scale.high)) & ~is_unrated(values, scale))


def is_unrated(values: Array, scale: Scale) -> Array:
    return np.zeros(len(values), np.bool_) if scale.unrated is None else np.asarray(values == scale.unrated)


def preferences(values: Array, scale: Scale) -> Array:
    """How much each value counts as a like. The twin of sql/lists/_preference.sql."""
    if scale.feedback == "implicit":
        roots: Array = values.clip(0) ** 0.5
        roots /= (roots + math.sqrt(scale.preference_high)) / 2
        return roots
    span = scale.preference_high - scale.preference_low
    if span <= 0:
        return (values >= scale.preference_high).astype(np.float64)
    # 1 - ((high - values) / span).clip(0, 1) ** 2, in one array
    result: Array = scale.preference_high - values
    result.clip(0, span, out=result)
    result *= result
    result /= -(span * span)
    result += 1
    result[is_unrated(values, scale)] = SEEN
    return result


def _typical_count(values: Array) -> float:
    """The geometric mean, which no few counts can move. It is rounded, so that equal counts give their own value."""
    counts = values[values > 0]
    return float(f"{np.exp(np.log(counts).mean()):.12g}") if len(counts) else 1.0


def _outer_end(nearby: Array, usual: float, witnesses: int) -> float:
    """`nearby` holds users' highest values. On a scale with no steps they all differ, and the largest is the end."""
    has_steps = np.count_nonzero(nearby == usual) > 1
    return float(np.sort(nearby)[-min(witnesses, len(nearby)) if has_steps else -1])


def _are_counts(ratings: Ratings, low: float, high: float) -> bool:
    def is_typical(marked: Array) -> bool:
        shares = per_user(np.add, ratings, marked) / np.maximum(ratings.lengths, 1)
        return bool(shares.mean() > 0.6)

    values = ratings.values
    is_skewed = high > max(low, 10) and is_typical(values <= low + (high - low) / 5)
    is_mostly_ones = low == 1 and high > 2 and len(values) >= 100 and is_typical(values == 1)
    return low >= 0 and (is_skewed or is_mostly_ones)
