"""Whether the values are ratings or events, and what a rating says about liking."""

import numpy as np

from itemcf_db.arrays import Array, Scale
from itemcf_db.errors import LooksLikeCounts


def measure_scale(values: Array, feedback: str | None, declared: tuple[float, float] | None) -> Scale:
    low, high = declared or ((float(values.min()), float(values.max())) if len(values) else (0.0, 0.0))
    if feedback is None:
        if not declared and _are_counts(values):
            raise LooksLikeCounts(
                f"The values run from {low:g} to {high:g} and most are near the bottom, so they look like counts, "
                'not ratings. Build with feedback="implicit" (--feedback implicit) for counts, '
                'or feedback="explicit" if they are ratings.'
            )
        feedback = "implicit" if low == high else "explicit"
    bottom, top = declared or usual_ends(values)
    # Where everybody gave 4 or 5, a 4 is no dislike: an undeclared scale starts at 1 or below.
    bottom = bottom if declared else min(bottom, 1.0)
    mean = float(values.mean()) if len(values) else (low + high) / 2
    return Scale(feedback, mean, low, high, preference_low=bottom + (top - bottom) / 3, preference_high=top)


def usual_ends(values: Array) -> tuple[float, float]:
    """The range without its outer 0.2% at each end, so that a mistyped 50 does not turn every 5 into a dislike."""
    sample = np.sort(values[:: 1 + len(values) // 200_000])
    outliers = len(sample) // 500
    return (float(sample[outliers]), float(sample[-1 - outliers])) if len(sample) else (0.0, 0.0)


def preferences(values: Array, scale: Scale) -> Array:
    """The twin of sql/_preference.sql, which scores with what this trains."""
    if scale.feedback == "implicit" or scale.preference_high <= scale.preference_low:
        return np.ones(len(values))
    result = scale.preference_high - values
    result /= scale.preference_high - scale.preference_low
    np.square(result.clip(0, 1, out=result), out=result)
    return np.subtract(1, result, out=result)


def _are_counts(values: Array) -> bool:
    low, high = usual_ends(values)
    skewed = high > max(low, 10) and np.mean(values <= low + (high - low) / 5) > 0.6
    mostly_ones = low == 1 and high > 2 and len(values) >= 100 and np.mean(values == 1) > 0.6
    return low >= 0 and bool(skewed or mostly_ones)
