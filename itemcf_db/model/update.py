"""A patch that brings a model up to date, from what has changed since it was fitted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import SIMILARITIES, WEIGHTS, Array, ItemStats, Overall, Pairs, Patch, Ratings
from itemcf_db.model.adoption import NO_CLUSTER
from itemcf_db.model.shortlists import best_pairs
from itemcf_db.model.stages import Task, Tools, run_stages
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


@dataclass(frozen=True, kw_only=True)
class Changes:
    items: Array
    """The item of each changed rating."""
    histories: Ratings
    """Every rating by the users who made a change, and by the raters of the `stale_items`."""
    read_items: Callable[[Array], Ratings]
    """Gives every rating of some items."""


class _Lists(NamedTuple):
    owners: Array
    pairs: Pairs
    floors: Array


def stale_items(model: StoredModel, changed_items: Array) -> Array:
    """Marks the items whose changes have added up to `refresh_share` of their ratings."""
    deferred = _deferred(model, changed_items)
    return np.asarray((deferred > 0) & (deferred >= model.settings.refresh_share * model.items.ratings))


def update(model: StoredModel, changes: Changes, tools: Tools | None = None) -> Patch:
    tools = tools or Tools()
    settings, stale = model.settings, stale_items(model, changes.items)
    is_new = model.items.provisional | (model.items.ratings == 0)
    task = Task(
        settings=settings,
        overall=model.overall,
        known=replace(model.items, deferred=_deferred(model, changes.items), provisional=is_new),
        fitted=stale,
        clusters=lambda _: np.where(stale & is_new, NO_CLUSTER, model.items.cluster_id),
        read_items=changes.read_items,
    )
    items, users, similarities, weights_in = run_stages(changes.histories, task, tools)

    def merged(kind: str, new: Pairs, *, restarted: Array, limit: int | None, floors: Array) -> _Lists:
        """Takes the stale items out of every stored list, and merges the new pairs in."""
        restarted = restarted | (items.ratings == 0)
        floors = np.where(restarted, 0, floors)
        new = new.take(np.abs(new.scores) >= floors[new.items])
        owners = np.union1d(new.items, np.flatnonzero(restarted))
        old = model.read_lists(kind, owners, np.flatnonzero(stale))
        kept = old.take(~restarted[old.items] & ~stale[old.neighbors])
        return _Lists(np.union1d(owners, old.items), *best_pairs(new + kept if len(kept) else new, limit, floors))

    with tools.watch.stage("merge"):
        similar = merged(
            SIMILARITIES, similarities, restarted=stale, limit=settings.stored_neighbors, floors=items.similarity_floor
        )
        weights = merged(
            WEIGHTS,
            weights_in + mirror_weights(weights_in, items, stale),
            restarted=stale & is_new,
            limit=settings.stored_weights,
            floors=items.weight_floor,
        )
    items = replace(items, similarity_floor=similar.floors, weight_floor=weights.floors)
    return Patch(
        overall=replace(model.overall, drift=model.overall.drift + len(changes.items)),
        items=items,
        altered=items.differs_from(model.items),
        users=users,
        lists={SIMILARITIES: similar.pairs, WEIGHTS: weights.pairs},
        owners={SIMILARITIES: similar.owners, WEIGHTS: weights.owners},
    )


def _deferred(model: StoredModel, changed_items: Array) -> Array:
    counts = np.bincount(changed_items, minlength=len(model.items.deferred))
    return np.asarray(model.items.deferred + counts, np.int32)
