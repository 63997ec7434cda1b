"""The settings that `tune` tries."""

from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from itemcf_db.errors import ItemCFError
from itemcf_db.settings import Settings

FOR_RATINGS: dict[str, BaseDistribution] = {
    "centering": CategoricalDistribution(["baseline", "item", "user"]),
    "norms": CategoricalDistribution(["all", "corated"]),
    "shrinkage": FloatDistribution(1, 1000, log=True),
    "min_support": IntDistribution(1, 8, log=True),
    "stored_neighbors": IntDistribution(50, 800, log=True),
    "within_cluster": CategoricalDistribution([False, True]),
    "clusters": IntDistribution(2, 100, log=True),
    "neighbors": IntDistribution(5, 100, log=True),
    "damping": FloatDistribution(0.005, 3, log=True),
}
FOR_LISTS: dict[str, BaseDistribution] = {
    "min_support": IntDistribution(1, 8, log=True),
    "weight_neighbors": IntDistribution(20, 200, log=True),
    "stored_weights": IntDistribution(20, 200, log=True),
    "ridge": FloatDistribution(1, 1000, log=True),
    "popularity_ridge": FloatDistribution(0.05, 10, log=True),
    "score_budget": IntDistribution(1000, 8000, log=True),
}
QUERY_TIME = ("neighbors", "damping", "score_budget")
TRIES_PER_BUILD = 3


class Search:
    """Proposes settings one after another. Those in a row that differ only at query time share a build."""

    def __init__(self, for_ratings: bool, fixed: dict[str, Any], start: Settings) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        space = FOR_RATINGS if for_ratings else FOR_LISTS
        self._space = {name: values for name, values in space.items() if name not in fixed}
        self._tries = TRIES_PER_BUILD if for_ratings else 1
        self._study = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=start.seed, n_startup_trials=6)
        )
        self._trial: optuna.Trial | None = None
        # The search sets out from the current settings.
        first = {
            name: value for name in self._space if (value := getattr(start, name)) not in (None, 0) or value is False
        }
        self._study.enqueue_trial(first)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        while self._space:
            for attempt in range(self._tries):
                if attempt and self._trial:
                    self._study.enqueue_trial({k: v for k, v in self._trial.params.items() if k not in QUERY_TIME})
                self._trial = self._study.ask(self._space)
                proposed = {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in self._trial.params.items()}
                if not proposed.get("within_cluster", True):
                    proposed.pop("clusters", None)  # it would change no prediction
                yield proposed

    def tell(self, gain: float) -> None:
        if self._trial:
            self._study.tell(self._trial, gain)


def grid_points(
    grid: Mapping[str, Collection[Any]], start: dict[str, Any], fixed: dict[str, Any]
) -> list[dict[str, Any]]:
    """Every combination, checked, with the query-time settings varying fastest."""

    def is_a_list(values: Any) -> bool:
        return isinstance(values, Collection) and not isinstance(values, str) and len(values) > 0

    if not isinstance(grid, Mapping) or not grid or not all(map(is_a_list, grid.values())):
        raise ItemCFError('A grid gives each setting a list of values, as in {"neighbors": [10, 20]}.')
    if both := sorted(grid.keys() & fixed.keys()):
        raise ItemCFError(f"{both[0]} is both held fixed and in the grid. Give it in one place.")
    names = sorted(grid, key=lambda name: name in QUERY_TIME)
    points = [dict(zip(names, values, strict=True)) for values in product(*(grid[name] for name in names))]
    return [Settings.resolve(start | point).model_dump(include=set(point)) for point in points]
