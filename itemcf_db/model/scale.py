"""Whether the values are ratings or events, and what a rating says about liking."""

import numpy as np

from itemcf_db.arrays import Array, Scale
from itemcf_db.errors import LooksLikeCounts


def measure_scale(values: Array, feedback: str | None, declared: tuple[float, float] | None) -> Scale:
    low, high = declared or ((float(values.min()), float(values.max())) if len(values) else (0.0, 0.0))
    if feedback is None:
        if not declared and _are_counts(values, low, high):
            raise LooksLikeCounts(
                f"The values run from {low:g} to {high:g} and most are near the bottom, so they look like counts, "
                'not ratings. Build with feedback="implicit" (--feedback implicit) for counts, '
                'or feedback="explicit" if they are ratings.'
            )
        feedback = "implicit" if low == high else "explicit"
    # Where everybody gave 4 or 5, a 4 is no dislike: an undeclared scale starts at 1 or below.
    bottom = low if declared else min(low, 1.0)
    mean = float(values.mean()) if len(values) else (low + high) / 2
    return Scale(feedback, mean, low, high, preference_low=bottom + (high - bottom) / 3)


def preferences(values: Array, scale: Scale) -> Array:
    """The twin of sql/_preference.sql, which scores with what this trains."""
    if scale.feedback == "implicit" or scale.high <= scale.preference_low:
        return np.ones(len(values))
    result = scale.high - values
    result /= scale.high - scale.preference_low
    np.square(result.clip(0, 1, out=result), out=result)
    return np.subtract(1, result, out=result)


def _are_counts(values: Array, low: float, high: float) -> bool:
    return low >= 0 and high > max(low, 10) and bool(np.mean(values <= low + (high - low) / 5) > 0.6)
