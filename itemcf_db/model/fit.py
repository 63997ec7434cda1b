"""A whole model, from all of the ratings."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import (
    COMPANIONS,
    CONTENT,
    PLAIN,
    REVERSED,
    SIMILARITIES,
    SUCCESSORS,
    WEIGHTS,
    Array,
    Catalogue,
    ItemStats,
    Model,
    Orders,
    Overall,
    Pairs,
    Ratings,
)
from itemcf_db.model import blend, content, rehearsal, repeats, terms, trend
from itemcf_db.model.clock import make_clock
from itemcf_db.model.cluster_names import name_clusters
from itemcf_db.model.clusters import cluster_items
from itemcf_db.model.contest import Rehearsed
from itemcf_db.model.crawlers import longest_ordinary_history, without_crawling
from itemcf_db.model.reversal import reverse
from itemcf_db.model.scale import find_unrated, measure_scale, preferences, rated
from itemcf_db.model.shortlists import best_pairs
from itemcf_db.model.stages import Task, Tools, run_stages
from itemcf_db.model.steadiness import Earlier
from itemcf_db.model.sums import item_counts, item_sums
from itemcf_db.progress import Stopwatch
from itemcf_db.settings import Settings

FEWEST_CASES = 3
LEAST_ORDERED = 0.25  # of the ratings, for small data to count as having an order
# A rehearsal judges lists, so it skips the work that only predictions need.
LISTS_ONLY = {"stored_neighbors": 1, "within_cluster": False, "estimator": "average", "norms": "all"}


class _Evidence(NamedTuple):
    """What there is to go by besides the ratings."""

    orders: Orders
    content: Pairs
    item_count: int
    """With the items that nobody has rated."""
    unfitted_trend: float
    """The trend's weight, unless a rehearsal chooses one."""


class _Past(NamedTuple):
    """How things stood before the latest events. All but `staged` go by item."""

    staged: rehearsal.Rehearsal
    ratings: Array
    lift: Array
    trend_share: Array
    reorders: Array


def fit(
    ratings: Ratings,
    settings: Settings,
    *,
    orders: Orders | None = None,
    catalogue: Catalogue | None = None,
    earlier: Earlier | None = None,
    declared_scale: tuple[float, float] | None = None,
    tools: Tools | None = None,
) -> Model:
    tools, orders = tools or Tools(), orders or Orders.none(ratings)
    ratings = ratings if settings.use_time else ratings.without_times()
    item_count = catalogue.item_count if catalogue else ratings.item_count
    with tools.watch.stage("content"):
        described, near = catalogue and terms.describe(catalogue), content.NO_NEIGHBORS
        counts = item_counts(ratings)
        if settings.use_content and described and len(described.catalogue.items):
            near = content.find_neighbors(described, counts, tools.executor)
            near = content.leading_to_the_unrated(near, counts, described.catalogue)
    evidence = _Evidence(orders, near, item_count, blend.trend_beside_content(counts) if len(near) else 0)
    overall = _fit_overall(ratings, evidence, settings, declared_scale, tools)

    def k_means(paired: Ratings) -> Array:
        with tools.watch.stage("clusters"):
            return cluster_items(paired, overall.scale, settings, earlier)

    model = _fit_items(ratings, _task(settings, overall, orders, k_means), tools)
    with tools.watch.stage("content"):
        lists = model.lists | {CONTENT: content.weighed(near, model.items.ratings, evidence.item_count)}
        lists |= {REVERSED: reverse([lists[kind] for kind in (WEIGHTS, SUCCESSORS, CONTENT)], item_count)}
        return replace(model, lists=lists, cluster_names=name_clusters(described, model.items) if described else {})


def _fit_overall(
    ratings: Ratings, evidence: _Evidence, settings: Settings, declared_scale: tuple[float, float] | None, tools: Tools
) -> Overall:
    longest_history = longest_ordinary_history(ratings.lengths)
    paired = without_crawling(ratings, longest_history)
    unrated = None if settings.feedback == "implicit" else settings.unrated
    if unrated == "auto":
        unrated = None if declared_scale else find_unrated(ratings)
    typical = rated(paired, unrated).values
    scale = measure_scale(rated(ratings, unrated), typical=typical, feedback=settings.feedback, declared=declared_scale)
    scale = replace(scale, unrated=unrated if scale.feedback == "explicit" else None)
    timeless = Overall(
        scale=scale,
        longest_history=longest_history,
        clock=trend.timeless_clock(paired),
        blend=replace(PLAIN, trend_weight=evidence.unfitted_trend),
        has_purchases=evidence.orders.has_purchases,
    )
    if paired.is_timeless:
        return timeless
    with tools.watch.stage("blend"):
        overall, past = _look_back(paired, evidence.orders.purchases, timeless, settings.seed)
        return _rehearse(past, evidence, _task(settings, overall, Orders.none(paired)), tools) if past else overall


def _fit_items(ratings: Ratings, task: Task, tools: Tools) -> Model:
    items, users, similarities, all_weights, successors, companions = run_stages(ratings, task, tools)
    with tools.watch.stage("weights"):
        weights, weight_floors = best_pairs(all_weights, task.settings.stored_weights, items.weight_floor)
    pace = trend.measure_pace(items.trend, items.popularity, task.overall.clock)
    return Model(
        overall=task.overall,
        pace=pace,
        standouts=trend.find_standouts(items, pace),
        items=replace(items, weight_floor=weight_floors),
        users=users,
        lists={SIMILARITIES: similarities, WEIGHTS: weights, SUCCESSORS: successors, COMPANIONS: companions},
    )


def _look_back(paired: Ratings, purchases: Ratings, timeless: Overall, seed: int) -> tuple[Overall, _Past | None]:
    """Fits the clock. There is no past where the events are too few to rehearse on."""
    scale = timeless.scale
    activity = trend.Activity.of(paired, preferences(paired.values, scale))
    ticks, clock = activity.ticks, trend.fit_clock(activity)
    has_order = ticks.counts.max() <= (1 - LEAST_ORDERED) * ticks.counts.sum()
    usual = replace(blend.FOR_SMALL_DATA, trend_weight=timeless.blend.trend_weight)
    overall = replace(timeless, clock=clock, blend=usual if has_order else timeless.blend)
    last_tick = ticks.cut_before(rehearsal.HIDDEN_SHARE)
    if last_tick is None:
        return overall, None
    cut = ticks.ends[last_tick]
    if len(purchases.items) and scale.feedback == "implicit":
        del activity
        paired = repeats.as_of(paired, purchases, cut)
        activity = trend.Activity.of(paired, preferences(paired.values, scale), ticks)
    staged = rehearsal.rehearse(paired, activity.likes.data, purchases, cut=cut, seed=seed)
    if sum(np.count_nonzero(cases.targets.lengths) for cases in (staged.comebacks, staged.last_steps)) < FEWEST_CASES:
        return overall, None

    then = make_clock(ticks.up_to(last_tick), clock.half_life)
    trends, popularity = activity.per_item(then.weights), activity.per_item(np.ones(last_tick + 1))
    pace = trend.measure_pace(trends, popularity, then)
    return overall, _Past(
        staged=staged,
        ratings=item_sums(paired, (activity.likes.col <= last_tick).astype(np.int32)),
        lift=trend.lift(trends, popularity, pace),
        trend_share=trends / pace.trend_total,
        reorders=repeats.reorders(purchases.where(purchases.times <= cut)),
    )


def _rehearse(past: _Past, evidence: _Evidence, task: Task, tools: Tools) -> Overall:
    """Fits the lists again without the latest events, and sees which blend, and which repeats, find those."""
    staged, unrated = past.staged, (0, evidence.item_count - len(past.lift))
    lists_only = replace(task, settings=task.settings.model_copy(update=LISTS_ONLY))
    lists = _fit_items(staged.training, lists_only, replace(tools, watch=Stopwatch())).lists
    model = Rehearsed(
        content=content.weighed(evidence.content, past.ratings, evidence.item_count),
        weights=lists[WEIGHTS],
        successors=lists[SUCCESSORS],
        lift=np.pad(past.lift, unrated, constant_values=1),
        trend_share=np.pad(past.trend_share, unrated),
        score_budget=task.settings.score_budget,
    )
    best = blend.best_blend(staged, model, tools.executor, unfitted_trend=evidence.unfitted_trend)
    again = repeats.best_repeats(staged, past.reorders, model, best, tools.executor)
    return replace(task.overall, blend=best, repeats=again)


def _one_cluster(ratings: Ratings) -> Array:
    return np.zeros(ratings.item_count, np.int32)


def _task(
    settings: Settings, overall: Overall, orders: Orders, clusters: Callable[[Ratings], Array] = _one_cluster
) -> Task:
    item_count = orders.baskets.item_count
    known, fitted = ItemStats.blank(item_count), np.ones(item_count, np.bool_)
    return Task(settings=settings, overall=overall, known=known, fitted=fitted, orders=orders, clusters=clusters)
