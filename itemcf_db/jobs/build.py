"""A full build: read every rating, fit, publish."""

from typing import Any

import numpy as np
import pyarrow as pa

from itemcf_db import arguments
from itemcf_db.arrays import COMPANIONS, SIMILARITIES, WEIGHTS, Model, Orders
from itemcf_db.errors import ItemCFError
from itemcf_db.jobs import sync
from itemcf_db.jobs.run import Run, RunOptions, perform
from itemcf_db.model.crawlers import longest_ordinary_history, without_crawlers_times
from itemcf_db.model.fit import fit
from itemcf_db.model.steadiness import Earlier
from itemcf_db.results import Build
from itemcf_db.settings import Settings, carried_over
from itemcf_db.store.connection import binary
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.events import reading as event_reading
from itemcf_db.store.events.orders import as_orders
from itemcf_db.store.model import catalogue, history, stored
from itemcf_db.store.model.publishing import Publisher
from itemcf_db.store.ratings import census, changes
from itemcf_db.store.ratings.reading import Snapshot
from itemcf_db.store.ratings.rewinding import rewound

MAX_RATINGS = 2_000_000_000  # positions in the matrix are 32-bit
CLUSTER_SETTINGS = {"clusters", "cluster_sample", "cluster_space", "seed"}
HANDFUL = 10  # items with neighbours


def check_settings(requested: dict[str, Any]) -> None:
    Settings.resolve(requested)


def settings_to_use(session: Session, given: dict[str, Any]) -> dict[str, Any]:
    """With `like`, those of that build, and the others on top of them."""
    if "like" not in given:
        model = history.read_model(session)
        return carried_over(model.requested if model else {}, given)
    earlier = history.requested_by(session, arguments.count(given["like"], "like", least=1))
    if earlier is None:
        raise ItemCFError(f"There is no build {given['like']}. `itemcf builds` lists those to go back to.")
    return earlier | {name: value for name, value in given.items() if name != "like"}


def build(database: Database, requested: dict[str, Any], options: RunOptions) -> Build:
    sync.before_run(database, in_full=True)
    return perform(database, lambda run: rebuild(run, requested), options)


def rebuild(run: Run, given: dict[str, Any], reason: str | None = None) -> Build:
    """With a `reason`, nobody asked for this build: it stands in for a refresh."""
    requested = settings_to_use(run.session, given)
    settings = _settings(run, requested, is_asked_for=not reason)
    if census.estimated_ratings(run.session) > MAX_RATINGS:
        raise ItemCFError(f"A build takes at most {MAX_RATINGS:,} ratings. Delete the oldest, or split the schema.")

    with run.tools.watch.stage("read"):
        pending = changes.read(run.session)
        (user_ids, item_ids, ratings), orders = _read(run, pending, timed=settings.use_time)
        texts = catalogue.read_texts(run.session, run.shape.item_type)
        earlier = _earlier_clusters(run, item_ids, settings)
    # The fit would do this too, but then both sets of times would take memory.
    ratings = without_crawlers_times(ratings, longest_ordinary_history(ratings.lengths))
    declared_scale, all_item_ids = run.shape.scale, catalogue.followed_by(item_ids, [texts.item_ids])
    if run.model and not len(user_ids):  # an emptied table goes on answering as what it was
        declared_scale = declared_scale or (run.model.low, run.model.high)
        settings = settings.model_copy(update={"feedback": settings.feedback or run.model.feedback})
    model = fit(
        ratings,
        settings,
        orders=orders,
        catalogue=texts.among(all_item_ids),
        earlier=earlier,
        declared_scale=declared_scale,
        tools=run.tools,
    )
    del ratings, orders
    _refuse_if_empty(run, model, pending, has_new_settings=bool(given))

    with run.tools.watch.stage("publish"):
        publisher = Publisher(
            session=run.session,
            user_ids=user_ids,
            item_ids=all_item_ids,
            id_types=run.shape.id_types,
            settings=settings,
            requested=Settings.resolve(requested).model_dump(include=set(requested)),
        )
        publisher.replace(model)
    return run.finish(
        pending, kind="build", reason=reason, recomputed_items=len(item_ids), **_for_the_history(publisher, model)
    )


def _for_the_history(publisher: Publisher, model: Model) -> dict[str, Any]:
    """The settings as they were given, if they have changed, and what the build found."""
    earlier_builds = history.changes_of_settings(publisher.session, 1)
    found = {
        "feedback": model.overall.scale.feedback,
        "unrated": model.overall.scale.unrated,
        "clusters": len(np.unique(model.items.cluster_id)),
    }
    is_as_before = earlier_builds and earlier_builds[0].requested == publisher.requested
    overall = model.overall
    return {
        "requested": None if is_as_before else publisher.requested,
        "settings": publisher.settings.model_dump() | found,
        "blend": vars(overall.blend) | vars(overall.repeats) | {"half_life": round(overall.clock.half_life)},
    }


def _settings(run: Run, requested: dict[str, Any], *, is_asked_for: bool) -> Settings:
    if is_asked_for and not run.shape.counts_events:
        return Settings.resolve(requested)
    if is_asked_for and requested.get("feedback") == "explicit":
        raise ItemCFError(
            "This schema counts events, so it has no ratings to predict. Build with feedback implicit. If the numbers "
            "are ratings, load them into another schema, naming their column with --rating."
        )
    return Settings.resolve(requested | {"feedback": run.settled_feedback})


def _read(run: Run, pending: changes.Pending, *, timed: bool) -> tuple[Snapshot, Orders]:
    snapshot = rewound(run.reader.everything(timed=timed), changes.read_late(run.session, pending), run.shape)
    has_purchases = event_reading.has_purchases(run.session)
    taken = event_reading.taken(run.reader, has_purchases=has_purchases)
    taken_ids = taken.item_ids.take(np.flatnonzero(np.bincount(taken.items[taken.amounts > 0])))
    snapshot = snapshot.among(binary.sorted_ids([snapshot.item_ids, taken_ids], run.shape.item_type))
    return snapshot, as_orders(taken, snapshot, has_purchases=has_purchases)


def _earlier_clusters(run: Run, item_ids: pa.Array, settings: Settings) -> Earlier | None:
    if not run.model:
        return None
    clusters, used_ids = catalogue.read_clusters(run.session, item_ids, run.shape.item_type)
    last = Settings.resolve(run.model.requested)
    is_same = last.model_dump(include=CLUSTER_SETTINGS) == settings.model_dump(include=CLUSTER_SETTINGS)
    return Earlier(clusters=clusters, used_ids=used_ids, has_same_settings=is_same)


def _refuse_if_empty(run: Run, model: Model, pending: changes.Pending, *, has_new_settings: bool) -> None:
    if not run.model or any(len(model.lists[kind]) for kind in (SIMILARITIES, WEIGHTS, COMPANIONS)):
        return
    served = stored.count_items_with_neighbors(run.session)
    is_owed_to_the_forgotten = pending.has_forgetting and not has_new_settings
    is_natural = served < HANDFUL and bool(pending)  # a toy model may lose its last pair to any change
    if not served or is_owed_to_the_forgotten or is_natural:
        return
    if len(model.users.ratings):
        cause = "no two items have enough raters in common"
        way_out = "Load more ratings, lower min_support if it is above 1, or start again with `itemcf drop`."
    else:
        cause, way_out = "there are no ratings", "Load ratings, or remove the recommender with `itemcf drop`."
    raise ItemCFError(
        f"The new model would be empty, because {cause}. It was not published, and the last one, with neighbours for "
        f"{served:,} items, goes on serving. {way_out}"
    )
