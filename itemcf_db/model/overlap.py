"""How much two items' raters overlap, which picks the items in each top-N regression."""

from itemcf_db.arrays import Array

NEIGHBOR_EXPONENT = 0.7
SHRINKAGE = 10.0


def overlap(support: int, item_size: float, neighbor_size: float) -> float:
    return support / (item_size * neighbor_size + SHRINKAGE)


def sizes(raters: Array) -> tuple[Array, Array]:
    """Each item's size as the item, and as the neighbour."""
    return raters ** (1 - NEIGHBOR_EXPONENT), raters**NEIGHBOR_EXPONENT
