"""What the Python API returns."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from itemcf_db.ids import Id
from itemcf_db.tabular import Rows, Tabular, columns_of


@dataclass(frozen=True, slots=True)
class Prediction:
    rating: float
    source: str
    neighbors: int


@dataclass(frozen=True, slots=True)
class Recommendation:
    rank: int
    item_id: Id
    score: float
    source: str
    title: str | None


class Lists(Tabular, dict[Id, Rows[Recommendation]]):
    """Each user's list."""

    def to_columns(self) -> dict[str, list[Any]]:
        users = [user for user, rows in self.items() for _ in rows]
        return {"user_id": users} | columns_of([row for rows in self.values() for row in rows], Recommendation)


@dataclass(frozen=True, slots=True)
class SimilarItem:
    rank: int
    item_id: Id
    similarity: float
    support: int
    title: str | None
    source: str = "neighbors"
    """Or `content`, with a support of 0, where titles and tags make the item similar."""


@dataclass(frozen=True, slots=True)
class AudienceMember:
    rank: int
    user_id: Id
    score: float


@dataclass(frozen=True, slots=True)
class FoundItem:
    item_id: Id
    title: str | None


@dataclass(frozen=True, slots=True)
class Cluster:
    cluster_id: int
    name: str
    items: int


@dataclass(frozen=True, slots=True)
class Contribution:
    item_id: Id | None
    contribution: float
    kind: str
    rating: float | None
    weight: float | None
    title: str | None


@dataclass(frozen=True, slots=True)
class Kind:
    """A kind of event, how many of it were read, and its row of `event_kinds`."""

    name: str
    events: int
    weight: float | None
    """None for an unknown kind, which counts as little as a view."""
    uses_up: bool
    is_return: bool


@dataclass(frozen=True, slots=True)
class Load:
    rows: int
    """Usable rows read, repeats included."""
    written: int
    """Rows added or changed."""
    skipped: int = 0
    columns: dict[str, str] = field(default_factory=dict)
    """Which of the source's columns was taken for what."""
    id_types: dict[str, str] = field(default_factory=dict)
    rejects: str | None = None
    """The file that holds the skipped rows."""
    table: str = "ratings"
    """Where the rows went: `ratings`, `events` or `items`."""
    kinds: list[Kind] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """Sentences on what was done with guests, returns and each kind."""


@dataclass(frozen=True, slots=True)
class Build:
    """A row of the `builds` table. `kind` is `build` or `refresh`, or `none` when there was nothing to do."""

    build_id: int
    kind: str
    reason: str | None
    finished_at: datetime
    settings: dict[str, Any]
    ratings: int
    users: int
    items: int
    changes: int
    recomputed_items: int
    seconds: dict[str, float]
    blend: dict[str, float] | None = None
    """How lists weigh taste, next steps and trends. None for a build by the first release."""
    requested: dict[str, Any] | None = None
    """The settings as they were given, where they differ from those of the run before."""


@dataclass(frozen=True, slots=True)
class Status:
    schema: str
    ratings: int = 0
    users: int = 0
    items: int = 0
    pending_changes: int = 0
    pending_seconds: float | None = None
    """The age of the oldest pending change."""
    deferred_changes: int = 0
    """Changes to much-rated items that wait for `refresh_share`."""
    following: str | None = None
    unusable_rows: int = 0
    """Rows of the followed sources that cannot be read."""
    user_type: str | None = None
    item_type: str | None = None
    build: Build | None = None
    scale: tuple[float, float] | None = None
    """As declared, or else as the model measured it. None for events."""
    off_scale: int = 0
    """Ratings outside the scale. They stay stored, and count as its nearest end."""
    problems: list[str] = field(default_factory=list)
    """Sentences, each with its way out. Empty when all is well."""
    following_items: str | None = None
    failing: list[str] = field(default_factory=list)
    """For a monitor, what the problems are with: `schema`, `model`, `worker`, `source`, `scale` or `kinds`."""
    worker_seen_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Sync:
    rows: int
    """The source's rows of the users and baskets that differed, and were read again."""
    items: int
    """Items that were added or changed."""
    problems: list[str]
    """Why a source could not be followed, as in `Status`."""


@dataclass(frozen=True, slots=True)
class Evaluation(Tabular):
    """Rating metrics are None for implicit feedback, and list metrics for n=0. See docs/evaluation.md."""

    rmse: float | None
    mae: float | None
    neighbor_share: float | None
    ndcg: float | None
    precision: float | None
    recall: float | None
    hit_rate: float | None
    coverage: float | None
    n: int
    test_ratings: int
    ranked_users: int
    intervals: dict[str, tuple[float, float]]
    baselines: dict[str, dict[str, float]]
    by_history: list[dict[str, Any]]
    seconds: dict[str, float]
    settings: dict[str, Any]
    split: str = "random"
    """`time`, `random`, `last`, or `given` for a test set of your own."""
    cutoff: datetime | None = None
    """For a split by time, where the test rows begin."""
    warnings: list[str] = field(default_factory=list)
    """A sentence for each baseline that beats the model."""

    @property
    def method(self) -> str:
        """How the test rows were chosen, in a sentence or two."""
        start = f"{self.cutoff.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if self.cutoff else ""
        chosen = {
            "time": f"the ratings from {start} on, after training on those before",
            "random": "ratings drawn at random, after training on the rest",
            "last": "each user's last ratings, after training on the rest",
            "given": "the given ratings, after training on the others",
        }
        return f"Tested on {chosen[self.split]}." + ("" if self.settings["use_time"] else " Lists ignored time.")

    @property
    def summary(self) -> str:
        """How good the lists are, in a sentence."""
        rivals = {who: scores["hit_rate"] for who, scores in self.baselines.items() if "hit_rate" in scores}
        if not self.ranked_users:
            return ""
        best = max(rivals, key=rivals.__getitem__)
        return (
            f"Of {self.ranked_users:,} users who went on to like something, {self.hit_rate:.0%} had some of it in "
            f"their list of {self.n}. With the best baseline, {best}, {rivals[best]:.0%} had."
        )

    def to_columns(self) -> dict[str, list[Any]]:
        """A row for each metric: the model with its interval, and the baselines."""
        names = [*self.intervals, "coverage"] if self.n else list(self.intervals)
        intervals = [self.intervals.get(name, (None, None)) for name in names]
        return {
            "metric": names,
            "model": [getattr(self, name) for name in names],
            "low_95": [low for low, _ in intervals],
            "high_95": [high for _, high in intervals],
        } | {who: [scores.get(name) for name in names] for who, scores in self.baselines.items()}

    def _notes(self) -> list[str]:
        return [self.method, self.summary, *self.warnings]


@dataclass(frozen=True, slots=True)
class Difference:
    """One metric of one set of settings or baseline, against the first set. For that one the last four are None."""

    metric: str
    name: str
    value: float
    difference: float | None = None
    low_95: float | None = None
    high_95: float | None = None
    verdict: str | None = None
    """`better` or `worse` where the interval leaves out 0, `same` where it is 0, and else `unclear`."""


@dataclass(frozen=True, slots=True)
class Comparison(Tabular):
    rows: list[Difference]
    evaluations: dict[str, Evaluation]

    @property
    def method(self) -> str:
        name, first = next(iter(self.evaluations.items()))
        return f"{first.method} Differences are from {name!r}, on the same users."

    @property
    def summary(self) -> list[str]:
        """A sentence for each set of settings but the first."""
        judged = {"ndcg": "lists", "rmse": "predictions"}
        words = {"same": "the same", "unclear": "within chance"}

        def verdicts(name: str) -> str:
            rows = (row for row in self.rows if row.name == name and row.metric in judged)
            return ", and ".join(f"{judged[row.metric]} are {words.get(str(row.verdict), row.verdict)}" for row in rows)

        return [f"With {self._spelt_out(name)}, {verdicts(name)}." for name in list(self.evaluations)[1:]]

    def _spelt_out(self, name: str) -> str:
        """With each setting that differs from the first set's, unless the name says so."""
        first, named = next(iter(self.evaluations.values())).settings, re.findall(r"(\w+)=", name.replace("-", "_"))
        settings = self.evaluations[name].settings.items()
        others = [f"{key}={value}" for key, value in settings if value != first[key] and key not in named]
        return f"{name} ({', '.join(others)})" if others else name

    def to_columns(self) -> dict[str, list[Any]]:
        return columns_of(self.rows, Difference)

    def _notes(self) -> list[str]:
        return [self.method, *self.summary]


@dataclass(frozen=True, slots=True)
class Tuning(Tabular):
    metric: str
    settings: dict[str, Any]
    """Keywords for `build`."""
    score: float
    """The winner, on rows that the search never saw."""
    default_score: float
    """The starting settings, on the same rows."""
    trials: list[dict[str, Any]]
    interrupted: bool
    applied: bool
    split: str = "random"
    baselines: dict[str, float] = field(default_factory=dict)
    """The same metric, on the same rows."""
    warnings: list[str] = field(default_factory=list)
    """A sentence for each baseline that beats the winner."""

    def to_columns(self) -> dict[str, list[Any]]:
        """A row for each trial."""
        names = dict.fromkeys(name for trial in self.trials for name in trial)
        return {name: [trial.get(name) for trial in self.trials] for name in names}

    def _notes(self) -> list[str]:
        scores = f"{self.score:.4f} with {self.settings}, and {self.default_score:.4f} with the starting settings"
        return [f"On unseen ratings, {self.metric} is {scores}.", *self.warnings]
