"""A refresh: recompute the items that changes have made stale, or build in full where that is better."""

from dataclasses import fields, replace
from typing import Any, cast

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import Array, ItemStats, Pairs, Scale
from itemcf_db.errors import ItemCFError
from itemcf_db.jobs.build import Run, rebuild, settings_for, settled_feedback, start_run
from itemcf_db.model.fit import Fit
from itemcf_db.model.shortlists import best_pairs
from itemcf_db.model.weights import mirror_weights
from itemcf_db.progress import Progress, silent
from itemcf_db.results import Build
from itemcf_db.settings import Settings
from itemcf_db.store import binary, history, model_tables, reading, status
from itemcf_db.store.database import Database
from itemcf_db.store.model_tables import SIMILARITIES, WEIGHTS, ModelTables
from itemcf_db.store.schema import Shape

SMALL_RATINGS = 20_000
MAX_DRIFT = 0.2
MAX_READ_SHARE = 0.5


class BuildInstead(Exception):
    """Raised before anything is written. The message is the reason."""


def refresh(database: Database, shape: Shape, auto_build: bool = True, progress: Progress = silent) -> Build:
    with start_run(database, shape, progress) as run:
        last = history.latest_build(run.session)
        if last and not run.changes.change_ids:
            return replace(last, kind="none", reason=None, changes=0, recomputed_items=0, seconds=run.watch.seconds())
        if not last and not status.has_ratings(database):
            raise ItemCFError("There are no ratings yet. Load some first, with `itemcf load FILE`.")
        try:
            if not last:
                raise BuildInstead("there was no model yet")
            result = _refresh(run, last, auto_build)
        except BuildInstead as reason:
            result = rebuild(run, settings_for(run.model, {}), str(reason))
    model_tables.vacuum(database, analyze=result.kind == "build")
    return result


def _refresh(run: Run, last: Build, auto_build: bool) -> Build:
    database, shape, changes, model = run.database, run.shape, run.changes, cast(dict[str, Any], run.model)
    drift = model["drift"] + changes.count
    if changes.need_build:
        raise BuildInstead("of a bulk change, a TRUNCATE or a forgotten user")
    if auto_build and last.ratings < SMALL_RATINGS:
        raise BuildInstead("with so few ratings it is just as quick")
    if auto_build and drift > MAX_DRIFT * last.ratings:
        raise BuildInstead(f"over {MAX_DRIFT:.0%} of the ratings have changed since the last one")
    settings, tables = Settings.resolve(model["requested"]), ModelTables(run.session, shape)
    scale = Scale(*(model[column.name] for column in fields(Scale)))

    with run.watch.stage("read"):
        changed_items = binary.to_arrow(changes.item_ids, shape.item_type)
        item_ids, stats = tables.read_items(also=changed_items)
        before = ItemStats(*(column.copy() for column in vars(stats).values()))
        stats.deferred += np.bincount(binary.places(changed_items, item_ids), minlength=len(item_ids))
        stale = (stats.deferred > 0) & (stats.deferred >= settings.refresh_share * stats.ratings)
        stats.provisional |= stats.ratings == 0

        raters, _ = reading.read_items(database, shape, item_ids.filter(stale), item_ids)
        touched = binary.sorted_ids([raters, binary.to_arrow(changes.user_ids, shape.user_type)], shape.user_type)
        if auto_build and tables.count_ratings_by(touched) > MAX_READ_SHARE * last.ratings:
            raise BuildInstead("the changes reach most of the ratings")
        user_ids, histories = reading.read_users(database, shape, touched, item_ids)
        off_scale = ((histories.values < scale.low) | (histories.values > scale.high)).any()
        if off_scale and settled_feedback(run) != "implicit":
            raise BuildInstead("a new rating lies outside the scale seen so far")

    fit = Fit(run.executor, settings, scale, stats, stale, run.watch)
    arranged, users = fit.prepare(histories)
    if stale.any():
        similar, overlapping = fit.neighbors(histories, arranged, users, homeless=stale & stats.provisional)
        with run.watch.stage("read"):
            needed = item_ids.take(np.union1d(overlapping.neighbors, np.flatnonzero(stale)))
            _, columns = reading.read_items(database, shape, needed, item_ids)
        weights = fit.weights(columns, overlapping)

    with run.watch.stage("publish"):
        if stale.any():
            patch = _Patch(tables, item_ids, stale, stats.ratings == 0)
            patch.apply(SIMILARITIES, similar, stale, settings.stored_neighbors, stats.similarity_floor)
            weights += mirror_weights(weights, stats, stale)
            patch.apply(WEIGHTS, weights, stale & stats.provisional, settings.stored_weights, stats.weight_floor)
        altered = np.any([vars(stats)[name] != column for name, column in vars(before).items()], axis=0)
        for table in ("item_stats", "item_clusters"):
            tables.delete(table, "item", item_ids.filter(altered))
        tables.write_items(item_ids, stats, altered & (stats.ratings > 0))
        tables.delete("user_stats", "user", touched)
        tables.write_users(user_ids, users)
        history.write_model(run.session, **model | {"drift": drift})
    return run.finish("refresh", None, last.settings, int(stale.sum()))


class _Patch:
    """Takes the stale items out of every stored list, and merges the new pairs in."""

    def __init__(self, tables: ModelTables, item_ids: pa.Array, stale: Array, unrated: Array) -> None:
        self._tables, self._item_ids, self._stale, self._unrated = tables, item_ids, stale, unrated

    def apply(self, table: str, new: Pairs, replaced: Array, limit: int | None, floors: Array) -> None:
        """The `replaced` items' own lists start again from nothing."""
        score = next(iter(new.values))
        replaced = replaced | self._unrated
        floors[replaced] = 0
        new = new.take(np.abs(new.values[score]) >= floors[new.items])
        owners = np.union1d(new.items, np.flatnonzero(replaced))
        old = self._tables.read_lists(table, self._item_ids, owners, np.flatnonzero(self._stale), like=new)
        merged = old.take(~replaced[old.items] & ~self._stale[old.neighbors]) + new
        self._tables.delete(table, "item", self._item_ids.take(np.union1d(owners, old.items)))
        self._tables.write_lists(table, self._item_ids, best_pairs(merged, score, limit, floors))
