"""The public API. Jobs are imported where they are used, so that serving starts fast."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import wraps
from numbers import Integral
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypedDict, TypeVar, Unpack, cast

from sqlalchemy import Engine

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import ID_TYPES, MAX_RATING, Id, IdType, to_id, to_ids
from itemcf_db.inputs.columns import Choice, Wanted
from itemcf_db.progress import Progress, silent
from itemcf_db.results import (
    Build,
    Contribution,
    Evaluation,
    Load,
    Prediction,
    Recommendation,
    SimilarItem,
    Status,
    Tuning,
)  # fmt: skip
from itemcf_db.store import grants, schema, serving, status, writes
from itemcf_db.store.database import Database
from itemcf_db.store.schema import Shape

P = ParamSpec("P")
R = TypeVar("R")


class Filters(TypedDict, total=False):
    include: Iterable[Id] | None
    exclude: Iterable[Id] | None
    tags: Iterable[str] | None
    max_per_cluster: int | None
    fill: bool
    rank_by: str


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

    def __init__(
        self, url: str | Engine | None = None, schema: str | None = None, *, progress: Progress = silent
    ) -> None:
        self._database = Database(url, schema)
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
        """Make the schema. Ids are bigint unless told otherwise. On an existing schema this only checks."""
        if not {user_type, item_type} <= {None, *ID_TYPES}:
            raise ItemCFError(f"An id type must be one of {', '.join(ID_TYPES)}.")
        if scale is not None:
            ends = [_number(end, "end of the scale") for end in scale] if isinstance(scale, Iterable) else []
            if len(ends) != 2 or ends[0] >= ends[1]:
                raise ItemCFError(f"The scale must be two numbers, lowest first, not {scale!r}.")
            scale = ends[0], ends[1]
        shape = schema.install(self._database, Shape(user_type or "bigint", item_type or "bigint", scale))
        self._known_shape = None
        for name, asked in (("user_type", user_type), ("item_type", item_type), ("scale", scale)):
            if asked not in (None, getattr(shape, name)):
                raise ItemCFError(
                    f"Schema {self.schema!r} was made with {name} {getattr(shape, name)}, which cannot change. "
                    "Use another --schema, or export the ratings and drop this one."
                )

    def grant(self, role: str, *, read: bool = True, write: bool = False) -> None:
        """Let a role query, and with `write` also change ratings and items."""
        if not read and not write:
            raise ItemCFError("Say what to grant: --read or --write.")
        self._fresh_shape()
        grants.grant(self._database, role, write)

    def drop(self) -> list[str]:
        """Delete the recommender and its ratings. Returns your own tables in the schema, which are kept."""
        self._known_shape = None
        kept = schema.drop(self._database) if schema.inspect(self._database) else []
        self.close()  # prepared statements name types that are gone
        return kept

    # Ratings in and out

    def load(
        self, source: Any = None, *, query: str | None = None,
        user: Choice = None, item: Choice = None, rating: Choice = None, time: Choice = None,
        header: bool | None = None, dates: str | None = None, decimal: str | None = None, encoding: str | None = None,
        skip_bad: bool = False, rejects: str | Path | None = None, dry_run: bool = False,
    ) -> Load:  # fmt: skip
        """Load ratings, all or nothing, from paths, a frame, tuples or a `query` on the same database."""
        from itemcf_db.jobs.load import Loader

        if (source is None) == (query is None):
            raise ItemCFError("Give either something to load, or a query.")
        loader = Loader(self._database, self._progress, skip_bad, rejects, dry_run, encoding)
        wanted = Wanted.ratings(header, user=user, item=item, rating=rating, time=time)
        self._known_shape = None
        return loader.ratings(source, wanted, dates, decimal) if query is None else loader.query(query, wanted)

    def load_items(
        self, source: Any, *, item: Choice = None, title: Choice = None, tags: Choice = None, available: Choice = None,
        header: bool | None = None, encoding: str | None = None,
        skip_bad: bool = False, rejects: str | Path | None = None, dry_run: bool = False,
    ) -> Load:  # fmt: skip
        """Load titles, tags and availability. Columns that the source lacks are left as they are."""
        from itemcf_db.jobs.load import Loader

        loader = Loader(self._database, self._progress, skip_bad, rejects, dry_run, encoding)
        return loader.items(source, Wanted.items(header, item=item, title=title, tags=tags, available=available))

    def follow(self, table: str, *, user: str, item: str, rating: str | None = None, time: str | None = None) -> Load:
        """Copy a table of your own, and keep the ratings in step with it."""
        from itemcf_db.jobs.load import Loader

        wanted = Wanted.ratings(user=user, item=item, rating=rating or False, time=time or False)
        self._known_shape = None
        return Loader(self._database, self._progress).follow(table, wanted)

    def unfollow(self) -> bool:
        """Remove the triggers and keep the ratings. Returns whether a table was being followed."""
        from itemcf_db.store import follow

        self._fresh_shape()
        return follow.stop(self._database)

    def export(self, what: str, path: str | Path) -> int:
        """Write ratings, items, clusters, similarities or weights as CSV or Parquet. Returns the row count."""
        from itemcf_db.jobs.export import export

        return export(self._database, self._fresh_shape(), what, path)

    @_rechecking
    def rate(self, user_id: Id, item_id: Id, rating: float = 1, rated_at: datetime | None = None) -> None:
        """Add or replace a rating. It counts for that user at once. A time with no zone is UTC."""
        if rated_at is not None and not isinstance(rated_at, datetime):
            raise ItemCFError(f"rated_at must be a datetime, not {rated_at!r}.")
        at = rated_at.replace(tzinfo=rated_at.tzinfo or UTC) if rated_at else None
        value, scale = _number(rating, f"rating by user {user_id!r} of item {item_id!r}"), self._shape.scale
        if scale and not scale[0] <= value <= scale[1]:
            raise ItemCFError(f"The rating {value:g} is outside the declared scale of {scale[0]:g} to {scale[1]:g}.")
        writes.rate(self._database, self._user(user_id), self._item(item_id), value, at)

    @_rechecking
    def unrate(self, user_id: Id, item_id: Id) -> bool:
        """Returns whether there was such a rating."""
        return writes.unrate(self._database, self._user(user_id), self._item(item_id))

    @_rechecking
    def forget_user(self, user_id: Id) -> int:
        """Delete a user's ratings, and return how many. The next refresh removes their influence."""
        return writes.forget_user(self._database, self._user(user_id))

    # The model

    def build(self, *, threads: int | None = None, scheduler: str | None = None, **settings: Any) -> Build:
        """Fit and publish a model. With no settings, the last build's are used again."""
        from itemcf_db.settings import Settings

        Settings.resolve(settings)
        threads = None if threads is None else _count(threads, "threads", least=1)
        from itemcf_db.jobs.build import build

        return build(self._database, self._fresh_shape(), settings, self._progress, threads, scheduler)

    def refresh(self, *, auto_build: bool = True) -> Build:
        """Recompute what changes have made stale. `auto_build` allows a full build where that is cheaper."""
        from itemcf_db.jobs.refresh import refresh

        return refresh(self._database, self._fresh_shape(), auto_build, self._progress)

    def worker(self, stop: threading.Event | None = None, *, poll: float = 30, batch: float = 1) -> None:
        """Refresh on every change, `batch` seconds after it, until `stop` is set."""
        from itemcf_db.jobs.worker import work

        if poll <= 0 or batch < 0:
            raise ItemCFError("poll must be above 0 seconds, and batch 0 or more.")
        work(self._database, stop or threading.Event(), poll, batch)

    def status(self) -> Status:
        shape = schema.inspect(self._database)
        return status.read_status(self._database, shape) if shape else Status(self.schema)

    # Answers

    @_rechecking
    def predict(self, user_id: Id, item_id: Id) -> Prediction:
        return serving.predict(self._database, self._user(user_id), self._item(item_id))

    def predict_many(self, pairs: Any) -> Any:
        """A frame gains `prediction` and `source`. A list of pairs gives a list, and a path an Arrow table."""
        from itemcf_db.jobs.pairs import predict_many

        return predict_many(self._database, self._fresh_shape(), pairs)

    @_rechecking
    def recommend(self, user_id: Id, n: int = 10, **filters: Unpack[Filters]) -> list[Recommendation]:
        return serving.recommend(self._database, self._user(user_id), self._request(n, filters))

    @_rechecking
    def recommend_many(
        self, user_ids: Iterable[Id], n: int = 10, **filters: Unpack[Filters]
    ) -> dict[Id, list[Recommendation]]:
        users = to_ids(user_ids, self._shape.user_type, "user")
        return serving.recommend_many(self._database, users, self._request(n, filters))

    @_rechecking
    def recommend_for(
        self, basket: Mapping[Any, float | None] | Iterable[Id], n: int = 10, **filters: Unpack[Filters]
    ) -> list[Recommendation]:
        """A list for some items, with or without their ratings. Nothing is written."""
        if hasattr(basket, "iloc") and not Wanted.items().recognised([str(getattr(basket, "name", ""))]):
            raise ItemCFError("A pandas Series could hold items or their ratings. Pass its .tolist() or .to_dict().")
        items = to_ids(basket, self._shape.item_type, "item")
        given = basket.values() if isinstance(basket, Mapping) else [None] * len(items)
        ratings = [None if rating is None else _number(rating, "rating") for rating in given]
        return serving.recommend_for(self._database, items, ratings, self._request(n, filters))

    def recommend_all(
        self, n: int = 10, *, table: str | None = None, output: str | Path | None = None, replace: bool = False,
        user_ids: Iterable[Id] | None = None, connections: int = 2, **filters: Unpack[Filters],
    ) -> int:  # fmt: skip
        """Write every user's list to a table or a file. Returns the number of rows."""
        from itemcf_db.jobs.export import recommend_all

        shape, request = self._fresh_shape(), self._request(n, filters)
        users = None if user_ids is None else to_ids(user_ids, shape.user_type, "user")
        database = Database(self._database.url, self.schema)
        database.width = _count(connections, "connections", least=1)
        try:
            return recommend_all(database, shape, users, request, table, output, replace, self._progress)
        finally:
            database.close()

    @_rechecking
    def similar_items(self, item_id: Id, n: int = 10) -> list[SimilarItem]:
        return serving.similar_items(self._database, self._item(item_id), _count(n, "n"))

    @_rechecking
    def explain_prediction(self, user_id: Id, item_id: Id) -> list[Contribution]:
        return serving.explain(self._database, "prediction", self._user(user_id), self._item(item_id))

    @_rechecking
    def explain_recommendation(self, user_id: Id, item_id: Id) -> list[Contribution]:
        return serving.explain(self._database, "recommendation", self._user(user_id), self._item(item_id))

    # How good it is

    def evaluate(
        self, test: Any = None, *, split: str = "random", test_share: float = 0.2, last: int = 1,
        folds: int | None = None, n: int = 10, relevant: float | None = None, max_users: int | None = 10_000,
        **settings: Any,
    ) -> Evaluation:  # fmt: skip
        """Score build settings on held-out ratings, in a scratch schema. See docs/evaluation.md."""
        from itemcf_db.evaluation.evaluate import evaluate
        from itemcf_db.evaluation.splits import Plan

        plan = Plan(test, split, test_share, last, folds, n, relevant, max_users)
        return evaluate(self._database, self._fresh_shape(), plan, settings, self._progress)

    def tune(
        self, metric: str = "ndcg", *, seconds: float = 120, grid: Mapping[str, Sequence[Any]] | None = None,
        apply: bool = False, split: str = "random", n: int = 10, relevant: float | None = None, **settings: Any,
    ) -> Tuning:  # fmt: skip
        """Search for better settings within a time budget. Settings that you give are held fixed."""
        from itemcf_db.evaluation.splits import Plan
        from itemcf_db.evaluation.tune import tune

        plan = Plan(split=split, n=n, relevant=relevant)
        return tune(self._database, self._fresh_shape(), plan, metric, seconds, grid, apply, settings, self._progress)

    def report(self, path: str | Path = "itemcf-report.html") -> Path:
        """Write one HTML file about the data, the model's accuracy and its clusters."""
        from itemcf_db.evaluation.report import write_report

        return write_report(self._database, self._fresh_shape(), Path(path), self._progress)

    @property
    def _shape(self) -> Shape:
        return self._known_shape or self._fresh_shape()

    def _fresh_shape(self) -> Shape:
        self._known_shape = shape = schema.inspect(self._database)
        if shape is None:
            raise ItemCFError(
                f"There is no recommender in schema {self.schema!r} yet. "
                "Load ratings with `itemcf load FILE` and then run `itemcf build`, or check --schema."
            )
        return shape

    def _user(self, value: Id) -> Id:
        return to_id(value, self._shape.user_type, "user")

    def _item(self, value: Id) -> Id:
        return to_id(value, self._shape.item_type, "item")

    def _request(self, n: int, filters: Filters) -> serving.ListRequest:
        given = {name: cast(Any, value) for name, value in filters.items() if value is not None}
        for name, value in given.items():
            if name not in serving.FILTER_TYPES:
                raise ItemCFError(f"There is no filter {name!r}. The filters are: {', '.join(serving.FILTER_TYPES)}.")
            if name in ("include", "exclude"):
                given[name] = to_ids(value, self._shape.item_type, "item")
            elif name == "tags":
                given[name] = (
                    [str(value)] if isinstance(value, str) or not isinstance(value, Iterable) else list(map(str, value))
                )
            elif name == "max_per_cluster":
                given[name] = _count(value, name, least=1)
        return serving.ListRequest(_count(n, "n"), given)


def _count(value: Any, name: str, least: int = 0) -> int:
    if not isinstance(value, Integral) or not least <= int(value) < 2**31:
        raise ItemCFError(f"{name} must be a whole number from {least} to 2,147,483,647, not {value!r}.")
    return int(value)


def _number(value: Any, name: str) -> float:
    try:
        if abs(float(value)) <= MAX_RATING:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ItemCFError(f"The {name} must be a finite number, at most {MAX_RATING:g} in size, not {value!r}.")
