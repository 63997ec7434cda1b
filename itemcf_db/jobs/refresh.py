"""A refresh: recompute the items that changes have made stale, or build in full where that is better."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import Row

from itemcf_db import jobs
from itemcf_db.arrays import SIMILARITIES, WEIGHTS, Array, Orders, Pairs, Patch, to_time
from itemcf_db.jobs import sync
from itemcf_db.jobs.refresh_content import refresh_content
from itemcf_db.jobs.run import Run, RunOptions, perform
from itemcf_db.model.clock import has_room
from itemcf_db.model.scale import measure_ends
from itemcf_db.model.update import ChangedPairs, Changes, StoredModel, stale_items, update
from itemcf_db.results import Build
from itemcf_db.settings import Settings
from itemcf_db.store.connection import binary
from itemcf_db.store.connection.database import Database
from itemcf_db.store.events import reading as event_reading
from itemcf_db.store.events.orders import as_orders
from itemcf_db.store.model import stored, workers
from itemcf_db.store.model.publishing import Publisher
from itemcf_db.store.ratings import changes
from itemcf_db.store.ratings.reading import Snapshot
from itemcf_db.store.ratings.rewinding import rewound
from itemcf_db.store.schema.shape import Shape

SMALL_RATINGS = 20_000
MAX_DRIFT = 0.2
MAX_READ_SHARE = 0.5


@dataclass(frozen=True, kw_only=True)
class RefreshOptions(RunOptions):
    auto_build: bool = True
    """Build in full where that is cheaper, or where many ratings have changed."""
    catch_up: bool = True
    """Read the followed sources first."""
    forgetting_delay: timedelta = timedelta(0)
    """How long a forgotten user's influence may wait for others, so that one build removes them all."""


class BuildInstead(Exception):
    """The message is the reason."""


def refresh(database: Database, options: RefreshOptions) -> Build:
    if options.catch_up:
        sync.before_run(database, in_full=False)
    return perform(database, lambda run: _refresh_or_build(run, options), options)


def _refresh_or_build(run: Run, options: RefreshOptions) -> Build:
    with_forgettings = changes.forgetting_is_due(run.session, options.forgetting_delay)
    pending = changes.read(run.session, with_forgettings=with_forgettings)
    if run.last and not pending:
        workers.clear_problems(run.session)
        seconds = run.tools.watch.seconds()
        return replace(
            run.last, kind="none", reason=None, changes=0, recomputed_items=0, seconds=seconds, requested=None
        )
    try:
        if not run.last or not run.model:
            raise BuildInstead("there was no model yet")
        _check_pending(run.model, run.last, pending, auto_build=options.auto_build)
        most_read = MAX_READ_SHARE * run.last.ratings if options.auto_build else None
        with run.session.transaction():  # a patch that turns out not to do is taken back
            recomputed = _patch(run, run.model, pending, most_read)
    except BuildInstead as reason:
        return jobs.build.rebuild(run, {}, str(reason))
    return run.finish(
        pending, kind="refresh", settings=run.last.settings, blend=run.last.blend, recomputed_items=recomputed
    )


def _check_pending(model: Row[Any], last: Build, pending: changes.Pending, *, auto_build: bool) -> None:
    if model.longest_history is None:
        raise BuildInstead("an older release built the model")
    if pending.has_bulk_change:
        raise BuildInstead("of a bulk change, a TRUNCATE, an edited kind or a newly declared scale")
    if pending.has_forgetting:
        raise BuildInstead("a user was forgotten")
    if auto_build and last.ratings < SMALL_RATINGS:
        raise BuildInstead("with so few ratings it is just as quick")
    if auto_build and model.drift + pending.count > MAX_DRIFT * last.ratings:
        raise BuildInstead(f"over {MAX_DRIFT:.0%} of the ratings have changed since the last one")
    if auto_build and len(pending.edited_items) > MAX_DRIFT * last.items:
        raise BuildInstead("much of the catalogue is new or edited")


def _patch(run: Run, row: Row[Any], pending: changes.Pending, most_read: float | None) -> int:
    """Read, update and publish. Returns the number of items recomputed."""
    session, shape, watch = run.session, run.shape, run.tools.watch
    with watch.stage("read"):
        changed_ids = binary.to_arrow([change.item_id for change in pending.of_ratings], shape.item_type)
        item_ids, model = _read_model(run, row, also=changed_ids)
        if not has_room(model.overall.clock, pending.count):
            raise BuildInstead("the ratings have grown many times over since the last one")
        changed = binary.places(changed_ids, item_ids)
        stale = stale_items(model, changed)
        writers, touched = _writers_and_touched(run, pending, item_ids, stale)
        if most_read is not None and stored.count_ratings_by(session, touched) > most_read:
            raise BuildInstead("the changes reach most of the ratings")
        histories = _read_histories(run, pending, touched, item_ids, timed=model.settings.use_time)
        found = Changes(
            items=changed,
            pairs=_changed_pairs(pending, histories, shape),
            present=to_time(datetime.now(UTC)),
            histories=histories.ratings,
            orders=_read_orders(run, histories, item_ids.filter(stale), has_purchases=row.has_purchases),
            read_items=lambda items: run.reader.of_items(item_ids.take(items), item_ids).ratings,
        )
    patch = update(model, found, run.tools)
    with watch.stage("publish"):
        publisher = Publisher(
            session=session,
            user_ids=histories.user_ids,
            item_ids=item_ids,
            id_types=shape.id_types,
            settings=model.settings,
            requested=row.requested,
        )
        may_empty = stale.any() and not len(patch.lists[SIMILARITIES]) + len(patch.lists[WEIGHTS])
        had_neighbors = may_empty and stored.count_items_with_neighbors(session)
        publisher.apply(patch, touched_users=touched, writers=writers)
    if had_neighbors and not stored.count_items_with_neighbors(session):
        raise BuildInstead("no item would keep a neighbour")
    _check_scale(run, patch)
    with watch.stage("content"):
        edited_ids = binary.to_arrow(pending.edited_items, shape.item_type)
        refresh_content(run, publisher, edited_ids, before=model.items, after=patch.items)
    return int(stale.sum()) + len(edited_ids)


def _read_model(run: Run, row: Row[Any], also: pa.Array) -> tuple[pa.Array, StoredModel]:
    id_type = run.shape.item_type
    item_ids, items = stored.read_items(run.session, id_type, also)

    def read_lists(kind: str, owners: Array, naming: Array) -> Pairs:
        return stored.read_lists(run.session, kind, item_ids, id_type=id_type, owners=owners, naming=naming)

    settings = Settings.resolve(row.requested)
    return item_ids, StoredModel(
        settings=settings, overall=stored.read_overall(run.session, row), items=items, read_lists=read_lists
    )


def _writers_and_touched(
    run: Run, pending: changes.Pending, item_ids: pa.Array, stale: Array
) -> tuple[pa.Array, pa.Array]:
    """The users who made a change; and those together with the raters of the stale items."""
    raters = run.reader.of_items(item_ids.filter(stale), item_ids).user_ids
    # A late writer may just have taken back a rating of a stale item.
    written = pending.rows + changes.read_late(run.session, pending)
    writers = binary.to_arrow([row.user_id for row in written if row.user_id is not None], run.shape.user_type)
    return writers, binary.sorted_ids([raters, writers], run.shape.user_type)


def _read_histories(
    run: Run, pending: changes.Pending, user_ids: pa.Array, item_ids: pa.Array, *, timed: bool
) -> Snapshot:
    histories = run.reader.of_users(user_ids, item_ids, timed=timed)
    users = set(binary.to_python(user_ids))
    late = [change for change in changes.read_late(run.session, pending) if change.user_id in users]
    return rewound(histories, late, run.shape)


def _read_orders(run: Run, histories: Snapshot, stale_ids: pa.Array, *, has_purchases: bool) -> Orders:
    taken = event_reading.taken_with(run.reader, stale_ids, has_purchases=has_purchases)
    return as_orders(taken, histories, has_purchases=has_purchases)


def _changed_pairs(pending: changes.Pending, histories: Snapshot, shape: Shape) -> ChangedPairs:
    firsts = pending.first_of_each_pair
    return ChangedPairs(
        users=binary.places(binary.to_arrow([row.user_id for row in firsts], shape.user_type), histories.user_ids),
        items=binary.places(binary.to_arrow([row.item_id for row in firsts], shape.item_type), histories.item_ids),
        old_values=np.array([row.old_rating for row in firsts]),
        old_times=binary.unpack_numbers([row.old_time for row in firsts], np.int64),
    )


def _check_scale(run: Run, patch: Patch) -> None:
    """Ratings off the scale move it only once enough users give them."""
    scale = patch.overall.scale
    if patch.users.off_scale.any() and not run.shape.scale and run.settled_feedback != "implicit":
        ends = measure_ends(*stored.read_extremes(run.session))
        if (ends.low, ends.high) != (scale.low, scale.high):
            raise BuildInstead("users now rate outside the scale seen so far")
