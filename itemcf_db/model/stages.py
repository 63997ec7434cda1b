"""The one sequence of stages. A build runs it for every item, and a refresh for a few, holding the others."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import Array, ItemStats, Orders, Overall, Pairs, Ratings, UserStats
from itemcf_db.model import cosine, votes
from itemcf_db.model.adoption import NO_CLUSTER, adopt
from itemcf_db.model.baselines import fit_baselines
from itemcf_db.model.baskets import find_companions
from itemcf_db.model.clock import weigh
from itemcf_db.model.crawlers import without_crawling
from itemcf_db.model.executor import IN_THIS_THREAD, Executor
from itemcf_db.model.kernels.layout import Layout, lay_out
from itemcf_db.model.neighbors import Neighbors, find_neighbors
from itemcf_db.model.repeats import reorders
from itemcf_db.model.scale import is_off_scale, on_scale, preferences, rated
from itemcf_db.model.successors import find_successors
from itemcf_db.model.sums import item_counts, item_sums, per_user
from itemcf_db.model.weights import Weights, fit_weights
from itemcf_db.progress import Stopwatch
from itemcf_db.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Tools:
    """Where the work runs, and who times it. Neither changes the result."""

    executor: Executor = IN_THIS_THREAD
    watch: Stopwatch = field(default_factory=Stopwatch)


@dataclass(frozen=True, kw_only=True)
class Task:
    settings: Settings
    overall: Overall
    known: ItemStats
    """What is held for the items that are not fitted."""
    fitted: Array
    orders: Orders
    """Of the same users as the histories, and of the guests who had a fitted item."""
    clusters: Callable[[Ratings], Array]
    """Gives each item's cluster, or NO_CLUSTER."""
    read_items: Callable[[Array], Ratings] | None = None
    """Gives every rating of some items. None where the histories are all the ratings there are."""


class Fitted(NamedTuple):
    items: ItemStats
    users: UserStats
    similarities: Pairs
    weights: Pairs
    """All weights into the fitted items, not yet cut to each source's best."""
    successors: Pairs
    companions: Pairs


class _Centred(NamedTuple):
    items: ItemStats
    users: UserStats
    vectors: Array


def run_stages(histories: Ratings, task: Task, tools: Tools) -> Fitted:
    """`histories` holds every rating by everybody who rated a fitted item."""
    paired = without_crawling(on_scale(histories, task.overall.scale), task.overall.longest_history)
    with tools.watch.stage("prepare"):
        items, users, layout, vectors = _prepare(histories, paired, task)
    with tools.watch.stage("neighbors"):
        items, neighbors = _neighbors(layout, vectors, items, task, tools.executor)
        similarities = _with_votes(neighbors.similar, paired, layout, items, task=task, executor=tools.executor)
    del vectors
    with tools.watch.stage("weights"):
        weights = _weights(paired, layout, neighbors.overlapping, task, tools.executor)
    with tools.watch.stage("successors"):
        successors = find_successors(
            paired, task.overall.scale, layout, items, fitted=task.fitted, executor=tools.executor
        )
    with tools.watch.stage("baskets"):
        companions = find_companions(task.orders.baskets, items, fitted=task.fitted, executor=tools.executor)
    items = items.updated(
        task.fitted,
        residual=weights.residuals,
        next_floor=successors.floors,
        reorders=reorders(task.orders.purchases),
        baskets=companions.baskets,
        basket_floor=companions.floors,
    )
    return Fitted(items, users, similarities, weights.pairs, successors.pairs, companions.pairs)


def _prepare(histories: Ratings, paired: Ratings, task: Task) -> tuple[ItemStats, UserStats, Layout, Array]:
    """Three steps that use one core each, side by side."""
    with ThreadPoolExecutor(2) as beside:
        laying_out = beside.submit(lay_out, paired, item_counts(paired), task.fitted)
        centring = beside.submit(_centre, histories, paired, task)
        clusters = task.clusters(paired)  # here, since only the thread that limited BLAS can limit it again
    layout, (items, users, vectors) = laying_out.result(), centring.result()
    return replace(items, cluster_id=clusters), users, layout, layout.values(vectors)


def _centre(histories: Ratings, paired: Ratings, task: Task) -> _Centred:
    scale, fitted, known = task.overall.scale, task.fitted, task.known
    given = rated(histories, scale.unrated)
    ratings = on_scale(given, scale)
    baselines = fit_baselines(ratings, scale.global_mean, fitted=fitted, held_bias=known.bias)
    measured = cosine.centres(ratings, baselines, scale, task.settings.centering)
    centres = cosine.Centres(measured.users, np.where(fitted, measured.items, known.center))
    popularity, trend = _popularity_and_trend(paired, task.overall)
    vectors, norms = cosine.unit_vectors(paired, centres, scale, least_norms=np.where(fitted, 0, known.norm))
    items = known.updated(
        fitted,
        ratings=item_counts(histories),
        popularity=popularity,
        trend=trend,
        bias=baselines.item_bias,
        center=centres.items,
        norm=norms,
        deferred=0,
    )
    users = UserStats(
        ratings=histories.lengths.astype(np.int32),
        mean=np.where(given.lengths, baselines.user_mean, scale.global_mean),
        bias=baselines.user_bias,
        lowest=np.where(given.lengths, per_user(np.minimum, given, given.values), scale.global_mean),
        highest=np.where(given.lengths, per_user(np.maximum, given, given.values), scale.global_mean),
        off_scale=per_user(np.add, histories, is_off_scale(histories.values, scale)).astype(np.int32),
    )
    return _Centred(items, users, vectors)


def _popularity_and_trend(paired: Ratings, overall: Overall) -> tuple[Array, Array]:
    """Rounded, so that ties stay ties."""
    liking = preferences(paired.values, overall.scale)
    popularity = item_sums(paired, liking)
    liking *= weigh(overall.clock, paired.times)
    return popularity.round(9), item_sums(paired, liking).round(9)


def _neighbors(
    layout: Layout, vectors: Array, items: ItemStats, task: Task, executor: Executor
) -> tuple[ItemStats, Neighbors]:
    def search(stats: ItemStats) -> Neighbors:
        return find_neighbors(layout, vectors, stats, fitted=task.fitted, settings=task.settings, executor=executor)

    neighbors = search(items)
    housed = replace(items, cluster_id=adopt(items.cluster_id, neighbors.overlapping))
    if task.settings.within_cluster and (items.cluster_id == NO_CLUSTER).any():
        neighbors = search(housed)
    return housed.updated(task.fitted, similarity_floor=neighbors.similarity_floors), neighbors


def _with_votes(
    similar: Pairs, paired: Ratings, layout: Layout, items: ItemStats, *, task: Task, executor: Executor
) -> Pairs:
    if task.overall.scale.feedback == "implicit" or task.settings.estimator == "average":
        return similar
    if task.settings.estimator == "offset":
        return votes.with_offsets(similar, items.center)
    if task.overall.scale.unrated is not None:
        paired = rated(paired, task.overall.scale.unrated)
        layout = lay_out(paired, item_counts(paired), task.fitted)
    return votes.with_least_squares(similar, paired, layout, executor)


def _weights(paired: Ratings, layout: Layout, overlapping: Pairs, task: Task, executor: Executor) -> Weights:
    ratings, scale = paired, task.overall.scale
    if task.read_items:
        ratings = on_scale(task.read_items(np.union1d(overlapping.items, overlapping.neighbors)), scale)
        layout = lay_out(ratings, item_counts(ratings), np.zeros(ratings.item_count, np.bool_))
    return fit_weights(ratings, layout, overlapping, scale=scale, settings=task.settings, executor=executor)
