"""Writes many users' lists to a file or a table, leaving out what each has been sent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Sized
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import Id
from itemcf_db.jobs.pairs import read_pairs
from itemcf_db.outputs import csv_lines, is_parquet, write_file
from itemcf_db.progress import Progress
from itemcf_db.results import Lists
from itemcf_db.store import batches, campaigns, exporting
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.session import Session
from itemcf_db.store.ratings import census
from itemcf_db.store.schema.shape import Shape

Sent = dict[Id, list[Id]]
"""The items that each user must not get again."""


@dataclass(frozen=True, kw_only=True)
class Campaign:
    """Whose lists to write, and where."""

    user_ids: list[Id] | None
    arguments: dict[str, Any]
    table: str | None
    output: str | Path | None
    replace: bool
    append: bool
    sent: Any
    sent_tables: list[str]
    connections: int


def recommend_all(database: Database, shape: Shape, campaign: Campaign, progress: Progress) -> int:
    if (campaign.table is None) == (campaign.output is None):
        raise ItemCFError("Give either a table (--table) or a file (--output) for the lists.")
    if campaign.append and (campaign.replace or campaign.table is None):
        raise ItemCFError("--append goes with --table, and not with --replace.")
    given = _given_as_sent(campaign.sent, shape)

    def lists(session: Session) -> Iterator[Sequence[Any]]:
        stored = [campaigns.read_sent(session, shape, table, campaign.user_ids) for table in campaign.sent_tables]
        return _lists(database, campaign, _together([given, *stored]), progress)

    if campaign.output is None:
        return campaigns.write_table(
            database, shape, str(campaign.table), lists, replace=campaign.replace, append=campaign.append
        )
    with database.transaction() as session:
        rows = lists(session)
    types = exporting.column_types(campaigns.LIST_COLUMNS, shape)
    return write_file(csv_lines(list(types), rows, not is_parquet(campaign.output)), types, campaign.output)


def _given_as_sent(source: Any, shape: Shape) -> Sent:
    sent: Sent = defaultdict(list)
    if source is not None and not (isinstance(source, Sized) and len(source) == 0):
        pairs = read_pairs(source.to_columns() if isinstance(source, Lists) else source, shape.id_types)
        for user, item in zip(pairs["user_id"].to_pylist(), pairs["item_id"].to_pylist(), strict=True):
            sent[user].append(item)
    return sent


def _together(parts: list[Sent]) -> Sent:
    sent: Sent = defaultdict(list)
    for part in parts:
        for user, items in part.items():
            sent[user] += items
    return sent


def _lists(database: Database, campaign: Campaign, sent: Sent, progress: Progress) -> Iterator[Sequence[Any]]:
    """Over connections of its own, since the caller may be holding one to write the rows."""
    with closing(Database(database.url, database.schema, connections=campaign.connections)) as readers:
        users = campaign.user_ids
        if users is None:
            with readers.transaction() as session:
                users = census.all_users(session)
        done = 0
        for size, rows in batches.recommend_batches(readers, users, campaign.arguments, sent):
            yield from rows
            done += size
            progress("recommending", done, len(users))
