"""A refresh's work on content neighbours: for edited items, and for those whose content has faded a step."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from itemcf_db.arrays import CONTENT, Array, ItemStats, Pairs
from itemcf_db.jobs.run import Run
from itemcf_db.model import content, terms
from itemcf_db.model.cluster_names import name_clusters
from itemcf_db.store.connection import binary
from itemcf_db.store.model import catalogue, stored
from itemcf_db.store.model.publishing import Publisher


def refresh_content(
    run: Run, publisher: Publisher, edited_ids: pa.Array, *, before: ItemStats, after: ItemStats
) -> None:
    """The stats are of the publisher's items."""
    session, id_type = run.session, run.shape.item_type
    faded = content.faded_a_step(before.ratings, after.ratings)
    if not len(edited_ids) and not len(faded):
        return
    texts = catalogue.read_texts(session, id_type) if len(edited_ids) else None
    others = [catalogue.read_owners(session, id_type), edited_ids, *([texts.item_ids] if texts else [])]
    item_ids = catalogue.followed_by(publisher.item_ids, others)
    publisher, edited = replace(publisher, item_ids=item_ids), np.zeros(len(item_ids), np.bool_)
    edited[binary.places(edited_ids, item_ids)] = True

    def read(owners: Array, naming: Array) -> Pairs:
        return stored.read_lists(session, CONTENT, item_ids, id_type=id_type, owners=owners, naming=naming)

    described = texts and terms.describe(texts.among(item_ids))
    if described:
        publisher.name_clusters(name_clusters(described, after))
    if not publisher.settings.use_content:
        return
    found, unavailable = content.NO_NEIGHBORS, np.empty(0, np.int32)
    if described:
        edited |= content.bereft(read(np.empty(0, np.int32), np.flatnonzero(edited)), edited)
        found = content.find_neighbors(described, after.ratings, run.tools.executor, of=edited)
        unavailable = described.catalogue.unavailable
    changed = np.union1d(faded, np.flatnonzero(edited))
    owners = np.union1d(found.neighbors, changed)
    old = read(owners, naming=changed)
    lists = content.weighed(content.merged(old, found, edited, unavailable), after.ratings, len(item_ids))
    publisher.replace_lists(CONTENT, np.union1d(owners, old.items), lists)
