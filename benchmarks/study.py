"""Accuracy against the number of clusters and of neighbours."""

from pathlib import Path
from typing import Any

import click
from matplotlib.figure import Figure

from benchmarks import ours, public
from benchmarks.harness import latency, sample_pairs, table

CURVES = {"neighbors": (1, 2, 5, 10, 20, 40, 80), "stored_neighbors": (10, 25, 50, 100, 200, 400, 800)}
CLUSTERS = {"ml-100k": (20, 40, 60, 80, 100), "ml-1m": (22,)}


@click.command()
@public.DATA
@click.option("--figure", default="docs/curves.png", help="Where to draw the curves.")
def main(data: Path, figure: str) -> None:
    """The cluster study, on MovieLens 100k and 1M."""
    ours.warm_up()
    header = ("data", "preset", "K", "clustering, s", "one prediction, ms", "RMSE", "from neighbours")
    table(header, (row for name in CLUSTERS for row in _presets(data, name)))
    drawing = Figure(figsize=(9, 3.2), layout="constrained")
    train, test = public.splits(data, "ml-100k")[0]
    with public.loaded(train) as recommender:
        for axes, (setting, values) in zip(drawing.subplots(1, 2), CURVES.items(), strict=True):
            curves = {
                preset: [recommender.evaluate(test, n=0, preset=preset, **{setting: value}).rmse for value in values]
                for preset in ("tuned", "classic")
            }
            table(
                (f"`{setting}`", *map(str, values)), ((p, *(f"{r:.3f}" for r in curve)) for p, curve in curves.items())
            )
            for preset, curve in curves.items():
                axes.semilogx(values, curve, "o-", label=preset)
            axes.set_xticks(values, map(str, values))
            axes.set(xlabel=setting, ylabel="RMSE")
            axes.minorticks_off()
            axes.legend()
    drawing.savefig(figure, dpi=90)


def _presets(data: Path, name: str) -> list[tuple[Any, ...]]:
    splits, rows = public.splits(data, name), []
    choices = [
        *({"preset": "clustered", "clusters": k} for k in CLUSTERS[name]),
        {"preset": "classic"},
        {"preset": "tuned"},
    ]
    with public.loaded(public.read(data, name)) as recommender:
        for settings in choices:
            built = recommender.build(**settings)
            milliseconds, _ = latency(recommender.predict, sample_pairs(splits[0][1]))
            results = [recommender.evaluate(test, n=0) for _, test in splits]
            scores = (public.mean_of(results, field) for field in ("rmse", "neighbor_share"))
            rows.append(
                (name, settings["preset"], built.settings["clusters"], built.seconds["clusters"], milliseconds, *scores)
            )
    return rows
