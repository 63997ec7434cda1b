"""A patch that brings a model up to date, from what has changed since it was fitted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import (
    COMPANIONS,
    NO_TIME,
    SIMILARITIES,
    SUCCESSORS,
    WEIGHTS,
    Array,
    Clock,
    ItemStats,
    Orders,
    Overall,
    Pairs,
    Patch,
    Ratings,
)
from itemcf_db.model import baskets, succession
from itemcf_db.model.adoption import NO_CLUSTER
from itemcf_db.model.clock import advance, weigh
from itemcf_db.model.crawlers import without_crawling
from itemcf_db.model.scale import preferences
from itemcf_db.model.shortlists import best_pairs
from itemcf_db.model.stages import Fitted, Task, Tools, run_stages
from itemcf_db.model.trend import find_standouts, measure_pace
from itemcf_db.model.weights import mirror_weights
from itemcf_db.settings import Settings


@dataclass(frozen=True, kw_only=True)
class StoredModel:
    """A model whose lists are too many to read whole."""

    settings: Settings
    overall: Overall
    items: ItemStats
    """With a blank entry for each item that is new."""
    read_lists: Callable[[str, Array, Array], Pairs]
    """Of one kind: the lists that some items own, and the lists that name any of some others."""


class ChangedPairs(NamedTuple):
    """Each pair once, with what it held before its first change."""

    users: Array
    """Places in the histories; -1 for a user who has no ratings left."""
    items: Array
    old_values: Array
    """NaN where the pair is new."""
    old_times: Array


@dataclass(frozen=True, kw_only=True)
class Changes:
    items: Array
    """The item of each change."""
    pairs: ChangedPairs
    present: int
    """The time now."""
    histories: Ratings
    """Every rating by the users who made a change, and by the raters of the `stale_items`."""
    orders: Orders
    read_items: Callable[[Array], Ratings]
    """Gives every rating of some items."""


class _Lists(NamedTuple):
    owners: Array
    pairs: Pairs
    floors: Array


def stale_items(model: StoredModel, changed_items: Array) -> Array:
    """Marks the items whose changes have added up to `refresh_share` of their ratings."""
    deferred = _deferred(model, changed_items)
    evidence = np.maximum(model.items.ratings, model.items.baskets)
    return np.asarray((deferred > 0) & (deferred >= model.settings.refresh_share * evidence))


def update(model: StoredModel, changes: Changes, tools: Tools | None = None) -> Patch:
    tools = tools or Tools()
    settings, stale = model.settings, stale_items(model, changes.items)
    is_new = model.items.provisional | (model.items.ratings == 0)
    histories = changes.histories if settings.use_time else changes.histories.without_times()
    clock, trend = _move_trends(model, histories, changes)
    overall = replace(model.overall, clock=clock, drift=model.overall.drift + len(changes.items))
    task = Task(
        settings=settings,
        overall=overall,
        known=replace(model.items, trend=trend, deferred=_deferred(model, changes.items), provisional=is_new),
        fitted=stale,
        orders=changes.orders,
        clusters=lambda _: np.where(stale & is_new, NO_CLUSTER, model.items.cluster_id),
        read_items=changes.read_items,
    )
    fitted = run_stages(histories, task, tools)
    with tools.watch.stage("merge"):
        lists = _merged_lists(model, fitted, stale=stale, is_new=is_new)
    items = replace(
        fitted.items,
        similarity_floor=lists[SIMILARITIES].floors,
        weight_floor=lists[WEIGHTS].floors,
        next_floor=lists[SUCCESSORS].floors,
        basket_floor=lists[COMPANIONS].floors,
    )
    pace = measure_pace(items.trend, items.popularity, clock)
    return Patch(
        overall=overall,
        pace=pace,
        standouts=find_standouts(items, pace),
        items=items,
        altered=items.differs_from(model.items),
        users=fitted.users,
        lists={kind: changed.pairs for kind, changed in lists.items()},
        owners={kind: changed.owners for kind, changed in lists.items()},
    )


def _merged_lists(model: StoredModel, fitted: Fitted, *, stale: Array, is_new: Array) -> dict[str, _Lists]:
    """Takes the stale items out of every stored list, and merges the new pairs in."""
    settings, items = model.settings, fitted.items

    def merged(kind: str, new: Pairs, limit: int | None, floors: Array, restarted: Array = stale) -> _Lists:
        restarted = restarted | ~items.is_present
        floors = np.where(restarted, 0, floors)
        new = new.take(np.abs(new.scores) >= floors[new.items])
        owners = np.union1d(new.items, np.flatnonzero(restarted))
        old = model.read_lists(kind, owners, np.flatnonzero(stale))
        kept = old.take(~restarted[old.items] & ~stale[old.neighbors])
        return _Lists(np.union1d(owners, old.items), *best_pairs(new + kept if len(kept) else new, limit, floors))

    weights = fitted.weights + mirror_weights(fitted.weights, items, stale)
    return {
        SIMILARITIES: merged(SIMILARITIES, fitted.similarities, settings.stored_neighbors, items.similarity_floor),
        WEIGHTS: merged(WEIGHTS, weights, settings.stored_weights, items.weight_floor, restarted=stale & is_new),
        SUCCESSORS: merged(SUCCESSORS, fitted.successors, succession.STORED, items.next_floor),
        COMPANIONS: merged(COMPANIONS, fitted.companions, baskets.STORED, items.basket_floor),
    }


def _move_trends(model: StoredModel, histories: Ratings, changes: Changes) -> tuple[Clock, Array]:
    """Every change counts in its item's trend at once, even where the rest of the item's work is deferred."""
    overall, item_count, pairs = model.overall, histories.item_count, changes.pairs
    counted = without_crawling(histories, overall.longest_history)
    new = counted.where(np.isin(counted.pairs, pairs.users.astype(np.int64) * item_count + pairs.items))
    clock = advance(overall.clock, new.times, present=changes.present)

    crawlers = np.flatnonzero(histories.lengths > overall.longest_history)
    old_times = np.where(np.isin(pairs.users, crawlers), NO_TIME, pairs.old_times)
    existed = ~np.isnan(pairs.old_values)
    lost = preferences(pairs.old_values[existed], overall.scale) * weigh(clock, old_times[existed])
    gained = preferences(new.values, overall.scale) * weigh(clock, new.times)
    trend = model.items.trend + np.bincount(new.items, gained, item_count)
    trend -= np.bincount(pairs.items[existed], lost, item_count)
    return clock, trend.clip(0)


def _deferred(model: StoredModel, changed_items: Array) -> Array:
    counts = np.bincount(changed_items, minlength=len(model.items.deferred))
    return np.asarray(model.items.deferred + counts, np.int32)
