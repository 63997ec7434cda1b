"""How strongly one item tends to follow another. kernels/successors.py counts, with these formulas."""

import numpy as np

from itemcf_db.arrays import Array

WINDOW = 10  # places
DECAY = 0.85  # for each place between the two
MOST_TIED = 100  # more ratings than this at one time are an import, not a step
STORED = 60
TOGETHER = 0.25  # two items of one time have no order, so each counts this much as following the other
REVERSE = 0.2
SCALE = 0.15
SHRINKAGE = 10
ITEM_EXPONENT, SUCCESSOR_EXPONENT = 0.5, 0.45


def weight(after: float, before: float, item_size: float, successor_size: float) -> float:
    """`after` and `before` count how often the successor came soon after the item, and soon before it."""
    return SCALE * (after + REVERSE * before) / (item_size * successor_size)


def sizes(raters: Array) -> tuple[Array, Array]:
    """Each item's size as the item, and as the successor."""
    return (raters + SHRINKAGE) ** ITEM_EXPONENT, (raters + SHRINKAGE) ** SUCCESSOR_EXPONENT


def mean_decay(decay: float, tied: Array) -> Array:
    """Tied ratings have no order, so each gets the mean of decay ** 0, ..., decay ** (tied - 1)."""
    return np.asarray((1 - decay**tied) / ((1 - decay) * np.maximum(tied, 1)))
