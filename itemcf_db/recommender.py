"""The jobs, beside the answers of `Client`: short methods that check their arguments and delegate."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Self, Unpack

from itemcf_db import arguments, evaluation, jobs
from itemcf_db.arguments import UserFilters
from itemcf_db.client import Client, IdTypes
from itemcf_db.errors import ItemCFError
from itemcf_db.ids import ID_TYPES, Id, IdType, to_ids
from itemcf_db.inputs.guess.columns import Choice
from itemcf_db.jobs import setup
from itemcf_db.progress import Progress, silent
from itemcf_db.results import Build, Comparison, Evaluation, Load, Status, Sync, Tuning
from itemcf_db.store import status
from itemcf_db.store.connection.database import Database
from itemcf_db.store.connection.pool import Target
from itemcf_db.store.model import history
from itemcf_db.store.schema import grants
from itemcf_db.store.schema.shape import Shape, refuse_outdated
from itemcf_db.tabular import Rows


class Recommender(Client):
    """One recommender, which is one schema. Thread-safe, and it outlives server restarts and forks.

    With no `url`, ITEMCF_DATABASE_URL is used, or else a private PostgreSQL that starts on first use.
    """

    def __init__(self, url: Target = None, schema: str | None = None, *, progress: Progress = silent) -> None:
        self._database = Database(url, schema)
        super().__init__(self._database)
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def id_types(self) -> dict[str, IdType]:
        return self._types._asdict()

    def has_user(self, user_id: Id) -> bool:
        """Whether they have any rating or event."""
        return bool(self._fetch(self._channel.answers.has_user, {"user_id": self._user(user_id)})[0][0])

    # Setting up

    def init(
        self, user_type: IdType | None = None, item_type: IdType | None = None, scale: tuple[float, float] | None = None
    ) -> None:
        """Make the schema. Ids are bigint unless told otherwise. A scale can also be declared or changed later."""
        if not {user_type, item_type} <= {None, *ID_TYPES}:
            raise ItemCFError(f"An id type must be one of {', '.join(ID_TYPES)}.")
        ends = None if scale is None else arguments.scale(scale)
        self._memory.types = None
        setup.init(self._database, user_type=user_type, item_type=item_type, scale=ends)

    def grant(self, role: str, *, read: bool = True, write: bool = False) -> None:
        """Let a role query, and with `write` also change ratings, events and items."""
        if not read and not write:
            raise ItemCFError("Say what to grant: --read or --write.")
        self._shape_for_job()
        grants.grant(self._database, role, write=write)

    def drop(self) -> list[str]:
        """Delete the recommender and its ratings. Returns your own tables in the schema, which are kept."""
        self._memory.types = None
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
        guest: int | str | None = None,
        wide: bool = False,
        encoding: str | None = None,
        skip_bad: bool = False,
        rejects: str | Path | None = None,
        dry_run: bool = False,
    ) -> Load:
        """Load ratings or events, all or nothing, from paths, a frame, tuples or a `query` on the same database."""
        if (source is None) == (query is None):
            raise ItemCFError("Give either something to load, or a query.")
        options = self._load_options(
            header=header,
            dates=dates,
            decimal=decimal,
            guest=guest,
            wide=wide,
            encoding=encoding,
            skip_bad=skip_bad,
            rejects=rejects,
            dry_run=dry_run,
        )
        columns = {"user": user, "item": item, "rating": rating, "time": time}
        columns |= {"kind": kind, "amount": amount, "basket": basket}
        if query is None:
            return jobs.load.Loader(self._database, self._progress, options).ratings(source, **columns)
        return jobs.load_query.QueryLoader(self._database, options).ratings(query, **columns)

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
        options = self._load_options(
            header=header, encoding=encoding, skip_bad=skip_bad, rejects=rejects, dry_run=dry_run
        )
        columns = {"item": item, "title": title, "tags": tags, "available": available, "boost": boost}
        if query is None:
            return jobs.load.Loader(self._database, self._progress, options).items(source, **columns)
        return jobs.load_query.QueryLoader(self._database, options).items(query, **columns)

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
        guest: int | str | None = None,
    ) -> Load:
        """Keep the ratings or the events in step with a table, a view or a query of your own."""
        columns = {"user": user, "item": item, "rating": rating, "time": time}
        columns |= {"kind": kind, "amount": amount, "basket": basket}
        return jobs.follow.follow(self._database, self._load_options(dates=dates, guest=guest), table, query, **columns)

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
        return jobs.follow.follow_items(self._database, self._load_options(), table, query, **columns)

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
        return jobs.export.export(self._database, self._shape_for_answers(), what, path)

    # The model

    def build(
        self, *, like: int | None = None, threads: int | None = None, scheduler: str | None = None, **settings: Any
    ) -> Build:
        """Fit and publish a model. With no settings, the last build's are used again. With `like`, that build's."""
        threads = None if threads is None else arguments.count(threads, "threads", least=1)
        options = jobs.run.RunOptions(progress=self._progress, threads=threads, scheduler=scheduler)
        jobs.build.check_settings(settings)
        self._shape_for_job()
        return jobs.build.build(self._database, settings if like is None else settings | {"like": like}, options)

    def builds(self, n: int = 20) -> Rows[Build]:
        """The latest builds that brought other settings, newest first. `build(like=...)` goes back to one."""
        self._shape_for_job()
        with self._database.session() as session:
            return Rows(history.changes_of_settings(session, arguments.count(n, "n")), Build)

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

    def status(self, *, stale_after: float = 3600) -> Status:
        """The model is stale, which is a problem, once a change has waited for `stale_after` seconds."""
        shape = setup.for_answers(self._database)
        if shape is None:
            return Status(self.schema, problems=[self._missing], failing=["schema"])
        refuse_outdated(self.schema, shape)
        return status.read_status(self._database, shape, arguments.number(stale_after, "stale_after"))

    # Campaigns

    def recommend_all(
        self,
        n: int = 10,
        *,
        table: str | None = None,
        output: str | Path | None = None,
        replace: bool = False,
        append: bool = False,
        sent: Any = None,
        sent_table: str | Iterable[str] = (),
        user_ids: Iterable[Id] | None = None,
        connections: int = 2,
        **filters: Unpack[UserFilters],
    ) -> int:
        """Write every user's list to a table or a file. Returns the number of rows.

        Nobody gets an item that stands beside their id in `sent` (a file, a frame or pairs) or in `sent_table`.
        """
        shape = self._shape_for_answers()
        campaign = jobs.campaign.Campaign(
            user_ids=None if user_ids is None else list(dict.fromkeys(to_ids(user_ids, shape.user_type, "user"))),
            arguments=self._list_arguments(n, filters),
            table=table,
            output=output,
            replace=replace,
            append=append,
            sent=sent,
            sent_tables=[sent_table] if isinstance(sent_table, str) else list(sent_table or ()),
            connections=arguments.count(connections, "connections", least=1),
        )
        return jobs.campaign.recommend_all(self._database, shape, campaign, self._progress)

    # How good it is

    def evaluate(
        self,
        test: Any = None,
        *,
        split: str = "auto",
        cutoff: datetime | None = None,
        test_share: float | None = None,
        last: int | None = None,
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

    def compare(self, candidates: Mapping[str, Mapping[str, Any]], **options: Any) -> Comparison:
        """Score several named sets of settings on one split, each against the first. The options are `evaluate`'s."""
        plan = evaluation.splits.Plan.of(options)
        return evaluation.compare.compare(self._database, self._shape_for_job(), plan, candidates, self._progress)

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
        repeats: str = "never",
        **settings: Any,
    ) -> Tuning:
        """Search for better settings within a time budget. Settings that you give are held fixed."""
        plan = evaluation.splits.Plan(split=split, cutoff=cutoff, n=n, relevant=relevant, repeats=repeats)
        goal = evaluation.tune.Goal(plan=plan, metric=metric, seconds=seconds, grid=grid, apply=apply, fixed=settings)
        return evaluation.tune.tune(self._database, self._shape_for_job(), goal, self._progress)

    def report(
        self, path: str | Path = "itemcf-report.html", *, cutoff: datetime | None = None, repeats: str = "never"
    ) -> Path:
        """Write one HTML file about the data, the model's accuracy and its clusters."""
        plan = evaluation.splits.Plan(cutoff=cutoff, repeats=repeats)
        return evaluation.report.write_report(self._database, self._shape_for_job(), Path(path), plan, self._progress)

    def _load_options(self, **options: Any) -> "jobs.intake.LoadOptions":
        self._memory.types = None  # the load may make the schema
        return jobs.intake.LoadOptions(**options)

    def _read_types(self) -> IdTypes:
        """On connections of our own, the owner's first call may upgrade the schema too."""
        return IdTypes(**self._shape_for_answers().id_types)

    def _shape_for_answers(self) -> Shape:
        return self._remember(setup.for_answers(self._database))

    def _shape_for_job(self) -> Shape:
        return self._remember(setup.for_jobs(self._database))

    def _remember(self, shape: Shape | None) -> Shape:
        self._memory.types = IdTypes(**shape.id_types) if shape else None
        if shape is None:
            raise ItemCFError(self._missing)
        return shape
