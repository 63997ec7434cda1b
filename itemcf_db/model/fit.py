"""A whole model, from all of the ratings."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from itemcf_db.arrays import (
    PLAIN,
    SIMILARITIES,
    SUCCESSORS,
    WEIGHTS,
    Array,
    Blend,
    ItemStats,
    Model,
    Overall,
    Ratings,
)
from itemcf_db.model import blend, rehearsal, trend
from itemcf_db.model.clock import make_clock
from itemcf_db.model.clusters import cluster_items
from itemcf_db.model.crawlers import longest_ordinary_history, without_crawling
from itemcf_db.model.scale import measure_scale, preferences
from itemcf_db.model.shortlists import best_pairs
from itemcf_db.model.stages import Task, Tools, run_stages
from itemcf_db.progress import Stopwatch
from itemcf_db.settings import Settings

FEWEST_CASES = 3
LEAST_ORDERED = 0.25  # of the ratings, for small data to count as having an order
# A rehearsal judges lists, so it skips the work that only predictions need.
LISTS_ONLY = {"stored_neighbors": 1, "within_cluster": False, "estimator": "average", "norms": "all"}


def fit(
    ratings: Ratings,
    settings: Settings,
    *,
    declared_scale: tuple[float, float] | None = None,
    tools: Tools | None = None,
) -> Model:
    tools = tools or Tools()
    ratings = ratings if settings.use_time else ratings.without_times()
    overall = _fit_overall(ratings, settings, declared_scale, tools)

    def k_means(paired: Ratings) -> Array:
        with tools.watch.stage("clusters"):
            return cluster_items(paired, overall.scale, settings)

    return _fit_items(ratings, _task(settings, overall, ratings.item_count, k_means), tools)


def _fit_overall(
    ratings: Ratings, settings: Settings, declared_scale: tuple[float, float] | None, tools: Tools
) -> Overall:
    longest_history = longest_ordinary_history(ratings.lengths)
    paired = without_crawling(ratings, longest_history)
    scale = measure_scale(ratings, typical=paired.values, feedback=settings.feedback, declared=declared_scale)
    if paired.is_timeless:
        return Overall(scale=scale, longest_history=longest_history, clock=trend.timeless_clock(paired), blend=PLAIN)
    with tools.watch.stage("blend"):
        activity = trend.Activity.of(paired, preferences(paired.values, scale))
        overall = Overall(scale=scale, longest_history=longest_history, clock=trend.fit_clock(activity), blend=PLAIN)
        return replace(overall, blend=_fit_blend(paired, activity, overall, settings, tools))


def _fit_items(ratings: Ratings, task: Task, tools: Tools) -> Model:
    items, users, similarities, all_weights, successors = run_stages(ratings, task, tools)
    with tools.watch.stage("weights"):
        weights, weight_floors = best_pairs(all_weights, task.settings.stored_weights, items.weight_floor)
    pace = trend.measure_pace(items.trend, items.popularity, task.overall.clock)
    return Model(
        overall=task.overall,
        pace=pace,
        standouts=trend.find_standouts(items, pace),
        items=replace(items, weight_floor=weight_floors),
        users=users,
        lists={SIMILARITIES: similarities, WEIGHTS: weights, SUCCESSORS: successors},
    )


def _fit_blend(paired: Ratings, activity: trend.Activity, overall: Overall, settings: Settings, tools: Tools) -> Blend:
    """Fits the lists again without the latest events, and sees which blend finds those."""
    ticks = activity.ticks
    has_order = ticks.counts.max() <= (1 - LEAST_ORDERED) * ticks.counts.sum()
    without_evidence = blend.FOR_SMALL_DATA if has_order else PLAIN
    cut = ticks.cut_before(rehearsal.HIDDEN_SHARE)
    if cut is None:
        return without_evidence
    staged = rehearsal.rehearse(paired, activity.likes.data, cut=ticks.ends[cut], seed=settings.seed)
    kinds = staged.comebacks, staged.last_steps
    if sum(np.count_nonzero(cases.targets.lengths) for cases in kinds) < FEWEST_CASES:
        return without_evidence

    lists_only = settings.model_copy(update=LISTS_ONLY)
    task = _task(lists_only, overall, paired.item_count, lambda ratings: np.zeros(ratings.item_count, np.int32))
    lists = _fit_items(staged.training, task, replace(tools, watch=Stopwatch())).lists
    clock = make_clock(ticks.up_to(cut), overall.clock.half_life)
    trends, popularity = activity.per_item(clock.weights), activity.per_item(np.ones(cut + 1))
    pace = trend.measure_pace(trends, popularity, clock)
    model = blend.Rehearsed(
        weights=lists[WEIGHTS],
        successors=lists[SUCCESSORS],
        lift=trend.lift(trends, popularity, pace),
        trend_share=trends / pace.trend_total,
        score_budget=settings.score_budget,
    )
    return blend.best_blend(staged, model, tools.executor)


def _task(settings: Settings, overall: Overall, item_count: int, clusters: Callable[[Ratings], Array]) -> Task:
    known, fitted = ItemStats.blank(item_count), np.ones(item_count, np.bool_)
    return Task(settings=settings, overall=overall, known=known, fitted=fitted, clusters=clusters)
