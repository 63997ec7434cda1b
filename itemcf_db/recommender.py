"""The public API: short methods that check their arguments and delegate."""

import dataclasses
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from sqlalchemy import Executable

from itemcf_db import arguments, evaluation, jobs
from itemcf_db.arguments import FilledFilters, Filters, ItemFilters, UserFilters
from itemcf_db.errors import ItemCFError
from itemcf_db.functions import SqlFunction
from itemcf_db.ids import DEFAULT_KIND, ID_TYPES, Id, IdType, to_id, to_ids
from itemcf_db.inputs.guess.columns import Choice, Wanted
from itemcf_db.jobs import setup
from itemcf_db.progress import Progress, silent
from itemcf_db.results import (
    AudienceMember,
    Build,
    Cluster,
    Contribution,
    Evaluation,
    FoundItem,
    Load,
    Prediction,
    Recommendation,
    SimilarItem,
    Status,
    Sync,
    Tuning,
)
from itemcf_db.store import batches, status
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.pool import Target
from itemcf_db.store.schema import grants
from itemcf_db.store.schema.shape import Shape, refuse_outdated

P = ParamSpec("P")
R = TypeVar("R")


def _rechecking(method: Callable[Concatenate["Recommender", P], R]) -> Callable[Concatenate["Recommender", P], R]:
    """The id types are remembered between calls. After an error they are read again: the schema may be new."""

    @wraps(method)
    def call(self: "Recommender", /, *args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return method(self, *args, **kwargs)
        except ItemCFError:
            self._known_shape = None
            raise

    return call


class Recommender:
    """One recommender, which is one schema. Thread-safe, and it outlives server restarts and forks.

    With no `url`, ITEMCF_DATABASE_URL is used, or else a private PostgreSQL that starts on first use.
    """

    def __init__(self, url: Target = None, schema: str | None = None, *, progress: Progress = silent) -> None:
        self._database = Database(url, schema)
        self._functions = self._database.functions
        self._progress = progress
        self._known_shape: Shape | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def schema(self) -> str:
        return self._database.schema

    # Setting up

    def init(
        self, user_type: IdType | None = None, item_type: IdType | None = None, scale: tuple[float, float] | None = None
    ) -> None:
        """Make the schema. Ids are bigint unless told otherwise. A scale can also be declared or changed later."""
        if not {user_type, item_type} <= {None, *ID_TYPES}:
            raise ItemCFError(f"An id type must be one of {', '.join(ID_TYPES)}.")
        ends = None if scale is None else arguments.scale(scale)
        self._known_shape = None
        setup.init(self._database, user_type=user_type, item_type=item_type, scale=ends)

    def grant(self, role: str, *, read: bool = True, write: bool = False) -> None:
        """Let a role query, and with `write` also change ratings, events and items."""
        if not read and not write:
            raise ItemCFError("Say what to grant: --read or --write.")
        self._shape_for_job()
        grants.grant(self._database, role, write=write)

    def drop(self) -> list[str]:
        """Delete the recommender and its ratings. Returns your own tables in the schema, which are kept."""
        self._known_shape = None
        kept = setup.drop(self._database)
        self.close()  # prepared statements name types that are gone
        return kept

    # Ratings in and out

    def load(
        self,
        source: Any = None,
        *,
        query: str | None = None,
        user: Choice = None,
        item: Choice = None,
        rating: Choice = None,
        time: Choice = None,
        kind: Choice = None,
        amount: Choice = None,
        basket: Choice = None,
        header: bool | None = None,
        dates: str | None = None,
        decimal: str | None = None,
        wide: bool = False,
        encoding: str | None = None,
        skip_bad: bool = False,
        rejects: str | Path | None = None,
        dry_run: bool = False,
    ) -> Load:
        """Load ratings or events, all or nothing, from paths, a frame, tuples or a `query` on the same database."""
        if (source is None) == (query is None):
            raise ItemCFError("Give either something to load, or a query.")
        loader = self._loader(
            header=header,
            dates=dates,
            decimal=decimal,
            wide=wide,
            encoding=encoding,
            skip_bad=skip_bad,
            rejects=rejects,
            dry_run=dry_run,
        )
        columns = {"user": user, "item": item, "rating": rating, "time": time}
        columns |= {"kind": kind, "amount": amount, "basket": basket}
        return loader.ratings(source, **columns) if query is None else loader.query(query, **columns)

    def load_items(
        self,
        source: Any = None,
        *,
        query: str | None = None,
        item: Choice = None,
        title: Choice = None,
        tags: Choice = None,
        available: Choice = None,
        boost: Choice = None,
        header: bool | None = None,
        encoding: str | None = None,
        skip_bad: bool = False,
        rejects: str | Path | None = None,
        dry_run: bool = False,
    ) -> Load:
        """Load titles, tags and availability. Columns that the source lacks are left as they are."""
        if (source is None) == (query is None):
            raise ItemCFError("Give either something to load, or a query.")
        loader = self._loader(header=header, encoding=encoding, skip_bad=skip_bad, rejects=rejects, dry_run=dry_run)
        columns = {"item": item, "title": title, "tags": tags, "available": available, "boost": boost}
        return loader.items(source, **columns) if query is None else loader.item_query(query, **columns)

    def follow(
        self,
        table: str | None = None,
        *,
        query: str | None = None,
        user: Choice = None,
        item: Choice = None,
        rating: Choice = None,
        time: Choice = None,
        kind: Choice = None,
        amount: Choice = None,
        basket: Choice = None,
        dates: str | None = None,
    ) -> Load:
        """Keep the ratings or the events in step with a table, a view or a query of your own."""
        columns = {"user": user, "item": item, "rating": rating, "time": time}
        columns |= {"kind": kind, "amount": amount, "basket": basket}
        return jobs.follow.follow(self._database, self._loader(dates=dates), table, query, **columns)

    def follow_items(
        self,
        table: str | None = None,
        *,
        query: str | None = None,
        item: Choice = None,
        title: Choice = None,
        tags: Choice = None,
        available: Choice = None,
        boost: Choice = None,
    ) -> Load:
        """Keep the items in step with your catalogue. `available` may name a column that holds the stock."""
        columns = {"item": item, "title": title, "tags": tags, "available": available, "boost": boost}
        return jobs.follow.follow_items(self._database, self._loader(), table, query, **columns)

    def sync(self) -> Sync:
        """Compare with the followed sources in full, and mend what differs."""
        self._shape_for_job()
        return jobs.sync.sync(self._database)

    def unfollow(self, *, only_items: bool = False) -> bool:
        """Stop following, and keep what came. Returns whether anything was followed."""
        self._shape_for_job()
        return jobs.follow.stop(self._database, only_items=only_items)

    def export(self, what: str, path: str | Path) -> int:
        """Write the ratings, events, items or a part of the model as CSV or Parquet. Returns the row count."""
        return jobs.export.export(self._database, self._fresh_shape(), what, path)

    @_rechecking
    def rate(self, user_id: Id, item_id: Id, rating: float = 1, rated_at: datetime | None = None) -> None:
        """Add or replace a rating. It counts for that user at once. A time with no zone is UTC."""
        time = None if rated_at is None else arguments.moment(rated_at, "rated_at")
        value = arguments.number(rating, f"rating by user {user_id!r} of item {item_id!r}")
        row = {"user": self._user(user_id), "item": self._item(item_id), "value": value, "time": time}
        self._database.fetch(self._database.writes.rate, row)

    @_rechecking
    def record(
        self,
        user_id: Id | None,
        item_id: Id,
        kind: str = DEFAULT_KIND,
        amount: float = 1,
        happened_at: datetime | None = None,
        basket: Id | None = None,
    ) -> None:
        """Add one event. It counts for that user at once. A guest has no user, and needs a basket."""
        if user_id is None and basket is None:
            raise ItemCFError("An event needs a user or, for a guest, a basket.")
        row = {
            "user": None if user_id is None else self._user(user_id),
            "item": self._item(item_id),
            "what": arguments.kind(kind),
            "value": arguments.number(amount, "amount"),
            "time": None if happened_at is None else arguments.moment(happened_at, "happened_at"),
            "basket": None if basket is None else to_id(basket, "text", "basket"),
        }
        self._database.fetch_once(self._database.writes.record, row)

    @_rechecking
    def unrate(self, user_id: Id, item_id: Id) -> bool:
        """Returns whether there was such a rating."""
        pair = {"user": self._user(user_id), "item": self._item(item_id)}
        return bool(self._database.fetch(self._database.writes.unrate, pair))

    @_rechecking
    def forget_user(self, user_id: Id) -> int:
        """Delete a user's events and ratings, and return how many ratings. A refresh removes their influence."""
        ((removed,),) = self._database.fetch(self._database.writes.forget_user, {"user": self._user(user_id)})
        return int(removed)

    # The model

    def build(self, *, threads: int | None = None, scheduler: str | None = None, **settings: Any) -> Build:
        """Fit and publish a model. With no settings, the last build's are used again."""
        threads = None if threads is None else arguments.count(threads, "threads", least=1)
        options = jobs.run.RunOptions(progress=self._progress, threads=threads, scheduler=scheduler)
        jobs.build.check_settings(settings)
        self._shape_for_job()
        return jobs.build.build(self._database, settings, options)

    def refresh(self, *, auto_build: bool = True) -> Build:
        """Recompute what changes have made stale. `auto_build` allows a full build where that is cheaper."""
        self._shape_for_job()
        options = jobs.refresh.RefreshOptions(progress=self._progress, auto_build=auto_build)
        return jobs.refresh.refresh(self._database, options)

    def worker(self, stop: threading.Event | None = None, *, poll: float = 0.5, batch: float = 1) -> None:
        """Refresh `batch` seconds after seeing a change, until `stop` is set. It looks at least twice a second."""
        if poll <= 0 or batch < 0:
            raise ItemCFError("poll must be above 0 seconds, and batch 0 or more.")
        jobs.worker.work(self._database, stop or threading.Event(), poll=poll, batch=batch)

    def status(self) -> Status:
        shape = setup.for_answers(self._database)
        if shape is None:
            return Status(self.schema, problems=[self._missing])
        refuse_outdated(self.schema, shape)
        return status.read_status(self._database, shape)

    # Answers

    @_rechecking
    def predict(self, user_id: Id, item_id: Id) -> Prediction:
        (row,) = self._database.fetch(self._database.answers.predict, self._pair(user_id, item_id))
        return Prediction(*row)

    def predict_many(self, pairs: Any) -> Any:
        """A frame gains `prediction` and `source`. A list of pairs gives a list, and a path an Arrow table."""
        return jobs.pairs.predict_many(self._database, self._fresh_shape(), pairs)

    @_rechecking
    def recommend(self, user_id: Id, n: int = 10, **filters: Unpack[UserFilters]) -> list[Recommendation]:
        given = {"user_id": self._user(user_id)} | self._list_arguments(n, filters)
        return self._ask(self._functions.recommend, given, Recommendation)

    @_rechecking
    def recommend_many(
        self, user_ids: Iterable[Id], n: int = 10, **filters: Unpack[UserFilters]
    ) -> dict[Id, list[Recommendation]]:
        users = to_ids(user_ids, self._shape.user_type, "user")
        return batches.recommend_many(self._database, users, self._list_arguments(n, filters))

    @_rechecking
    def recommend_for(
        self,
        basket: Mapping[Any, float | None] | Iterable[Id],
        n: int = 10,
        *,
        in_order: bool = False,
        **filters: Unpack[Filters],
    ) -> list[Recommendation]:
        """A list for some items, with or without their ratings. With `in_order` they are a session, oldest first."""
        if hasattr(basket, "iloc") and not Wanted.items().recognised([str(getattr(basket, "name", ""))]):
            raise ItemCFError("A pandas Series could hold items or their ratings. Pass its .tolist() or .to_dict().")
        given: dict[str, Any] = {"item_ids": to_ids(basket, self._shape.item_type, "item")}
        if in_order:
            if isinstance(basket, Set):
                raise ItemCFError("A set has no order. With in_order, pass a list of items, oldest first.")
            given["in_order"] = True
        if isinstance(basket, Mapping):
            given["ratings"] = [
                None if value is None else arguments.number(value, "rating") for value in basket.values()
            ]
        given |= arguments.for_list(n, filters, self._shape.item_type, known=Filters)
        return self._ask(self._functions.recommend_for, given, Recommendation)

    @_rechecking
    def bought_together(
        self, item_ids: Iterable[Id], n: int = 10, **filters: Unpack[FilledFilters]
    ) -> list[Recommendation]:
        """What is often in one basket with these items."""
        item_type = self._shape.item_type
        given = {"item_ids": to_ids(item_ids, item_type, "item")} | arguments.for_list(
            n, filters, item_type, known=FilledFilters
        )
        return self._ask(self._functions.bought_together, given, Recommendation)

    @_rechecking
    def trending(self, n: int = 10, **filters: Unpack[ItemFilters]) -> list[Recommendation]:
        """What is popular now. The score is the item's share of the recent likes."""
        given = arguments.for_list(n, filters, self._shape.item_type, known=ItemFilters)
        return self._ask(self._functions.trending, given, Recommendation)

    def recommend_all(
        self,
        n: int = 10,
        *,
        table: str | None = None,
        output: str | Path | None = None,
        replace: bool = False,
        user_ids: Iterable[Id] | None = None,
        connections: int = 2,
        **filters: Unpack[UserFilters],
    ) -> int:
        """Write every user's list to a table or a file. Returns the number of rows."""
        shape = self._fresh_shape()
        campaign = jobs.export.Campaign(
            user_ids=None if user_ids is None else to_ids(user_ids, shape.user_type, "user"),
            arguments=self._list_arguments(n, filters),
            table=table,
            output=output,
            replace=replace,
            connections=arguments.count(connections, "connections", least=1),
        )
        return jobs.export.recommend_all(self._database, shape, campaign, self._progress)

    @_rechecking
    def similar_items(self, item_id: Id, n: int = 10, **filters: Unpack[ItemFilters]) -> list[SimilarItem]:
        given = {"item_id": self._item(item_id)} | arguments.for_list(
            n, filters, self._shape.item_type, known=ItemFilters
        )
        found = self._ask(self._functions.similar_items, given, SimilarItem)
        return [row if row.support else dataclasses.replace(row, source="content") for row in found]

    @_rechecking
    def audience(self, item_id: Id, n: int = 10) -> list[AudienceMember]:
        """The users to tell about an item: those for whom `recommend` scores it highest."""
        given = {"item_id": self._item(item_id), "n": arguments.count(n, "n")}
        return [AudienceMember(*row) for row in self._fetch(self._database.answers.audience, given)]

    @_rechecking
    def find_items(self, text: str, n: int = 10) -> list[FoundItem]:
        """The item with this id, and then those whose titles hold all of these words."""
        given = {"text": str(text).replace("\0", ""), "n": arguments.count(n, "n")}
        return [FoundItem(*row) for row in self._fetch(self._database.answers.find_items, given)]

    @_rechecking
    def clusters(self) -> list[Cluster]:
        return [Cluster(*row) for row in self._fetch(self._database.answers.clusters)]

    @_rechecking
    def tags(self) -> dict[str, int]:
        """Each tag with its number of items, the commonest first."""
        return dict(self._fetch(self._database.answers.tags))

    @_rechecking
    def explain_prediction(self, user_id: Id, item_id: Id) -> list[Contribution]:
        return self._ask(self._functions.explain_prediction, self._pair(user_id, item_id), Contribution)

    @_rechecking
    def explain_recommendation(self, user_id: Id, item_id: Id) -> list[Contribution]:
        return self._ask(self._functions.explain_recommendation, self._pair(user_id, item_id), Contribution)

    # How good it is

    def evaluate(
        self,
        test: Any = None,
        *,
        split: str = "auto",
        cutoff: datetime | None = None,
        test_share: float = 0.2,
        last: int = 1,
        folds: int | None = None,
        n: int = 10,
        relevant: float | None = None,
        max_users: int | None = 10_000,
        repeats: str = "never",
        **settings: Any,
    ) -> Evaluation:
        """Score build settings on held-out ratings, in a scratch schema. See docs/evaluation.md."""
        plan = evaluation.splits.Plan(
            test=test,
            split=split,
            cutoff=cutoff,
            test_share=test_share,
            last=last,
            folds=folds,
            n=n,
            relevant=relevant,
            max_users=max_users,
            repeats=repeats,
        )
        return evaluation.evaluate.evaluate(self._database, self._shape_for_job(), plan, settings, self._progress)

    def tune(
        self,
        metric: str = "ndcg",
        *,
        seconds: float = 120,
        grid: Mapping[str, Sequence[Any]] | None = None,
        apply: bool = False,
        split: str = "auto",
        cutoff: datetime | None = None,
        n: int = 10,
        relevant: float | None = None,
        **settings: Any,
    ) -> Tuning:
        """Search for better settings within a time budget. Settings that you give are held fixed."""
        plan = evaluation.splits.Plan(split=split, cutoff=cutoff, n=n, relevant=relevant)
        goal = evaluation.tune.Goal(plan=plan, metric=metric, seconds=seconds, grid=grid, apply=apply, fixed=settings)
        return evaluation.tune.tune(self._database, self._shape_for_job(), goal, self._progress)

    def report(self, path: str | Path = "itemcf-report.html", *, cutoff: datetime | None = None) -> Path:
        """Write one HTML file about the data, the model's accuracy and its clusters."""
        return evaluation.report.write_report(self._database, self._shape_for_job(), Path(path), cutoff, self._progress)

    def _ask(self, function: SqlFunction, given: dict[str, Any], result: Callable[..., R]) -> list[R]:
        statement = self._database.answers.titled(function, tuple(given))
        return [result(*row) for row in self._database.fetch(statement, given)]

    def _fetch(self, statement: Executable, given: dict[str, Any] | None = None) -> Sequence[Any]:
        _ = self._shape  # which says so if there is no recommender
        return self._database.fetch(statement, given)

    def _loader(self, **options: Any) -> "jobs.load.Loader":
        self._known_shape = None
        return jobs.load.Loader(self._database, self._progress, jobs.load.LoadOptions(**options))

    @property
    def _shape(self) -> Shape:
        return self._known_shape or self._fresh_shape()

    def _fresh_shape(self) -> Shape:
        return self._remember(setup.for_answers(self._database))

    def _shape_for_job(self) -> Shape:
        return self._remember(setup.for_jobs(self._database))

    def _remember(self, shape: Shape | None) -> Shape:
        self._known_shape = shape
        if shape is None:
            raise ItemCFError(self._missing)
        return shape

    @property
    def _missing(self) -> str:
        return (
            f"There is no recommender in schema {self.schema!r} yet. "
            "Load ratings with `itemcf load FILE` and then run `itemcf build`, or check --schema."
        )

    def _user(self, value: Id) -> Id:
        return to_id(value, self._shape.user_type, "user")

    def _item(self, value: Id) -> Id:
        return to_id(value, self._shape.item_type, "item")

    def _pair(self, user_id: Id, item_id: Id) -> dict[str, Any]:
        return {"user_id": self._user(user_id), "item_id": self._item(item_id)}

    def _list_arguments(self, n: int, filters: UserFilters) -> dict[str, Any]:
        return arguments.for_list(n, filters, self._shape.item_type, known=UserFilters)
