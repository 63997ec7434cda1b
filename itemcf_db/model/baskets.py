"""What is bought together: a damped cosine of two items over the baskets that held them."""

from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array, ItemStats, Pairs, Ratings
from itemcf_db.model.crawlers import ALWAYS_ORDINARY, without_crawling
from itemcf_db.model.executor import Executor
from itemcf_db.model.kernels.layout import lay_out
from itemcf_db.model.neighbors import find_neighbors
from itemcf_db.model.sums import item_counts
from itemcf_db.settings import Settings

STORED = 50
LARGE = 30  # items; a wholesaler's order says little about any two of its lines
DAMPING = 100  # added to each item's baskets, so that a rare item does not look close by chance
SEARCH = Settings(stored_neighbors=STORED, shrinkage=10, min_support=1, weight_neighbors=1)


class Companions(NamedTuple):
    pairs: Pairs
    """Of every pair that involves a fitted item."""
    baskets: Array
    floors: Array


def find_companions(baskets: Ratings, items: ItemStats, *, fitted: Array, executor: Executor) -> Companions:
    """`baskets` has a row for each basket that holds a fitted item."""
    baskets = without_crawling(baskets, ALWAYS_ORDINARY)
    seen = item_counts(baskets)
    if not len(baskets.items):
        return Companions(Pairs.none(similarities=np.float32, supports=np.int32), seen, np.zeros(len(seen)))
    counts = np.where(fitted, seen, np.maximum(seen, items.baskets))
    layout = lay_out(baskets, seen, fitted)
    shares = np.repeat(LARGE / baskets.lengths.clip(LARGE), baskets.lengths)
    vectors = layout.values(shares / np.sqrt(counts[baskets.items] + DAMPING))
    as_rated = items.updated(np.ones_like(fitted), ratings=counts, similarity_floor=items.basket_floor)
    found = find_neighbors(layout, vectors, as_rated, fitted=fitted, settings=SEARCH, executor=executor)
    return Companions(found.similar, seen, found.similarity_floors)
