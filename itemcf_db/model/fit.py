"""The steps of a build. A refresh takes the same steps for a few `fitted` items, holding the others."""

from dataclasses import dataclass

import numpy as np

from itemcf_db.arrays import Array, ItemStats, Pairs, Ratings, Scale, UserStats
from itemcf_db.model.centering import count_items, fit_baselines, item_sums, unit_vectors
from itemcf_db.model.clusters import adopt_clusters, cluster_items
from itemcf_db.model.executor import Executor
from itemcf_db.model.matrix import Arranged
from itemcf_db.model.neighbors import find_neighbors
from itemcf_db.model.scale import preferences
from itemcf_db.model.votes import add_vote_lines
from itemcf_db.model.weights import fit_weights
from itemcf_db.progress import Stopwatch
from itemcf_db.settings import Settings


@dataclass
class Fit:
    """Call the steps in order. They update `stats` in place."""

    executor: Executor
    settings: Settings
    scale: Scale
    stats: ItemStats
    fitted: Array
    watch: Stopwatch

    def prepare(self, ratings: Ratings) -> tuple[Arranged, UserStats]:
        """`ratings` holds the whole history of everybody who rated a fitted item."""
        with self.watch.stage("prepare"):
            counts = count_items(ratings.items, ratings.item_count)
            self.stats.ratings[self.fitted] = counts[self.fitted]
            for floors in (self.stats.similarity_floor, self.stats.deferred):
                floors[self.fitted] = 0
            users = fit_baselines(ratings, self.scale, self.stats, self.fitted)
            return Arranged(ratings, counts, self.fitted, exact=self.settings.estimator == "regression"), users

    def cluster(self, ratings: Ratings) -> Array:
        """Run k-means, and return the items that it left homeless."""
        with self.watch.stage("clusters"):
            implicit = self.scale.feedback == "implicit"
            self.stats.cluster_id, homeless = cluster_items(ratings, implicit, self.settings)
            return homeless

    def neighbors(self, ratings: Ratings, arranged: Arranged, users: UserStats, homeless: Array) -> tuple[Pairs, Pairs]:
        """Similar and overlapping items. The homeless items get their clusters here."""
        executor, settings, stats = self.executor, self.settings, self.stats
        with self.watch.stage("neighbors"):
            vectors = unit_vectors(ratings, self.scale, settings.centering, stats, users, self.fitted)
            similar, overlapping = find_neighbors(executor, arranged, vectors, stats, self.fitted, settings)
        with self.watch.stage("clusters"):
            adopt_clusters(stats.cluster_id, homeless, overlapping)
        with self.watch.stage("neighbors"):
            if settings.within_cluster and homeless.any():  # they have only now got their clusters
                stats.similarity_floor[self.fitted] = 0
                similar, _ = find_neighbors(executor, arranged, vectors, stats, self.fitted, settings)
            if self.scale.feedback == "explicit":
                add_vote_lines(executor, arranged, ratings, similar, stats, settings.estimator)
            return similar, overlapping

    def weights(self, ratings: Ratings, overlapping: Pairs, arranged: Arranged | None = None) -> Pairs:
        """`ratings` holds every rating of the fitted items and of the items that overlap them."""
        with self.watch.stage("weights"):
            arranged = arranged or Arranged(ratings, count_items(ratings.items, ratings.item_count))
            liking = preferences(ratings.values, self.scale)
            popularity = item_sums(ratings.items, liking, ratings.item_count)
            self.stats.popularity[self.fitted] = popularity[self.fitted].round(9)  # so that ties stay ties
            values = arranged.values(liking)
            squares = item_sums(ratings.items, np.square(liking, out=liking), ratings.item_count)
            del liking
            return fit_weights(self.executor, arranged, values, squares, overlapping, self.stats, self.settings)
