"""A whole model, from all of the ratings."""

from dataclasses import replace

import numpy as np

from itemcf_db.arrays import SIMILARITIES, WEIGHTS, Array, ItemStats, Model, Overall, Ratings
from itemcf_db.model.clusters import cluster_items
from itemcf_db.model.crawlers import longest_ordinary_history, without_crawling
from itemcf_db.model.scale import measure_scale
from itemcf_db.model.shortlists import best_pairs
from itemcf_db.model.stages import Task, Tools, run_stages
from itemcf_db.settings import Settings


def fit(
    ratings: Ratings,
    settings: Settings,
    *,
    declared_scale: tuple[float, float] | None = None,
    tools: Tools | None = None,
) -> Model:
    tools = tools or Tools()
    longest_history = longest_ordinary_history(ratings.lengths)
    scale = measure_scale(
        ratings,
        typical=without_crawling(ratings, longest_history).values,
        feedback=settings.feedback,
        declared=declared_scale,
    )
    overall = Overall(scale=scale, longest_history=longest_history)

    def k_means(paired: Ratings) -> Array:
        with tools.watch.stage("clusters"):
            return cluster_items(paired, scale, settings)

    task = Task(
        settings=settings,
        overall=overall,
        known=ItemStats.blank(ratings.item_count),
        fitted=np.ones(ratings.item_count, np.bool_),
        clusters=k_means,
    )
    items, users, similarities, all_weights = run_stages(ratings, task, tools)
    with tools.watch.stage("weights"):
        weights, weight_floors = best_pairs(all_weights, settings.stored_weights, items.weight_floor)
    return Model(
        overall=overall,
        items=replace(items, weight_floor=weight_floors),
        users=users,
        lists={SIMILARITIES: similarities, WEIGHTS: weights},
    )
