"""Us and LensKit by turns, since a shared host's speed drifts within minutes."""

import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import click
import numpy as np

from benchmarks import ours, peers, realistic
from benchmarks.harness import fresh, isolated, latency, read_frame, sample_pairs, table
from itemcf_db import Recommender

# What we measure, and LensKit's figure for it.
ROWS = {
    "build, s": "build",
    "build, s, as events": "build",
    "build, s, with no time or content": "build",
    "build's peak memory, GB": "memory",
    "refresh after 1,000 ratings, s": "build",
    "`predict`, ms": "predict",
    "`predict`, ms, against the bare scorer": "bare predict",
    "`recommend`, ms": "recommend",
    "`recommend`, ms, as events": "recommend",
    "`recommend`, ms, with no time or content": "recommend",
    "`recommend`, ms, against the bare scorer": "bare recommend",
}


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=5, show_default=True)
def main(path: Path, rounds: int) -> None:
    """Builds and calls against LensKit's, with the median and the range of the ratios. PATH is as for `speed`."""
    with tempfile.TemporaryDirectory() as folder, fresh("stars") as stars, fresh("events") as events:
        frame, timed = read_frame(path), realistic.write(realistic.AS_RATINGS, path, Path(folder) / "timed.csv")
        stars.load(timed)
        events.load(realistic.write(realistic.AS_EVENTS, path, Path(folder) / "events.csv"))
        for recommender in (stars, events):
            recommender.load_items(realistic.catalogue(frame.item_id.max()))
        ours.warm_up()
        pairs, random = sample_pairs(frame), np.random.default_rng(1)
        results = [
            (_ours(stars, events, frame, pairs, random), isolated(peers.lenskit, timed, pairs)) for _ in range(rounds)
        ]

    def row(what: str, figure: str) -> tuple[Any, ...]:
        us, them = [result[what] for result, _ in results], [result[figure] for _, result in results]
        ratios = np.divide(them, us)
        return what, median(us), median(them), median(ratios), f"{min(ratios):.2f} to {max(ratios):.2f}"

    table(("what", "ours", "LensKit", "ratio", "its range"), (row(*entry) for entry in ROWS.items()))


def _ours(
    stars: Recommender, events: Recommender, frame: Any, pairs: peers.Pairs, random: np.random.Generator
) -> dict[str, float]:
    found = {}
    for label, recommender, uses_all in (
        (", with no time or content", stars, False),
        (", as events", events, True),
        ("", stars, True),
    ):
        built = isolated(ours.build, recommender.schema, 1, uses_all)
        found[f"build, s{label}"] = built["build"]
        found[f"`recommend`, ms{label}"] = latency(lambda user, _, asked=recommender: asked.recommend(user), pairs)[0]
    predict = latency(stars.predict, pairs)[0]
    return found | {
        "build's peak memory, GB": built["memory"],
        "`predict`, ms": predict,
        "`predict`, ms, against the bare scorer": predict,
        "`recommend`, ms, against the bare scorer": found["`recommend`, ms"],
        "refresh after 1,000 ratings, s": ours.write_and_refresh(stars, frame, frame.item_id.unique(), random)[1],
    }
