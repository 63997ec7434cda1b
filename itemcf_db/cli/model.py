"""Commands that build and refresh the model."""

import logging
import signal
import threading
from typing import Any

import click

from itemcf_db.cli.options import command
from itemcf_db.cli.output import Output, counted
from itemcf_db.cli.setting_flags import LIKE, as_flags, described, setting_options, typed
from itemcf_db.recommender import Recommender
from itemcf_db.results import Build


def report_build(out: Output, done: Build) -> None:
    took = f"in {done.seconds['total']:.1f} s"
    recomputed = f"Recomputed {counted(done.recomputed_items, 'item')}."
    rows = "ratings" if done.settings["feedback"] == "explicit" else "pairs of user and item"
    summaries = {
        "none": "Nothing has changed since the last refresh.",
        "refresh": f"Took in {counted(done.changes, 'change')} {took}. "
        + (recomputed if done.recomputed_items else "No item has changed enough to need new neighbours."),
        "build": f"Built on {done.ratings:,} {rows} ({done.settings['feedback']}) by {done.users:,} users {took}: "
        f"{done.items:,} items in {done.settings['clusters']:,} clusters, {described(done.settings)}. "
        f"This is build {done.build_id}.",
    }
    out.record(
        done,
        f"A full build, because {done.reason}." if done.reason else "",
        summaries[done.kind],
        _unrated(done),
        _blend(done),
    )


def _unrated(done: Build) -> str:
    value = done.settings.get("unrated")
    if value is None or done.kind != "build":
        return ""
    return f"The value {value:g} counts as seen but not rated. If it is a rating, pass --unrated none."


def _blend(done: Build) -> str:
    blend = done.blend or {}
    names = {"next_weight": "what comes next", "lift_weight": "what is in season", "trend_weight": "what is hot"}
    used = [f"{label} ({blend[name]:g})" for name, label in names.items() if blend.get(name)]
    return f"Besides taste, lists weigh {', '.join(used)}." if used and done.kind == "build" else ""


@command(LIKE, *setting_options())
@click.option("--threads", type=int, help="Default: every core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the blocks on this Dask cluster.")
def build(recommender: Recommender, out: Output, **flags: Any) -> None:
    """Build and publish a model. With no settings, repeat the last build's."""
    report_build(out, recommender.build(**typed(flags)))


@command()
@click.option("-n", "--n", type=int, default=20, show_default=True, help="How many.")
def builds(recommender: Recommender, out: Output, n: int) -> None:
    """List the builds that brought other settings. `build --like` goes back to one."""
    rows = [
        (run.build_id, run.finished_at.replace(microsecond=0), as_flags(run.requested or {}))
        for run in recommender.builds(n)
    ]
    out.grid(["build_id", "finished_at", "settings"], rows)


@command()
@click.option(
    "--auto-build/--no-auto-build", default=True, help="Build in full where that is cheaper or drift is high."
)
def refresh(recommender: Recommender, out: Output, auto_build: bool) -> None:
    """Recompute what new ratings have made stale."""
    report_build(out, recommender.refresh(auto_build=auto_build))


@command()
@click.option("--poll", type=float, default=0.5, show_default=True, help="Seconds between looks, up to 0.5.")
@click.option("--batch", type=float, default=1, show_default=True, help="Seconds to gather a burst of changes.")
def worker(recommender: Recommender, out: Output, poll: float, batch: float) -> None:
    """Refresh whenever ratings change, until SIGTERM or Ctrl-C."""
    stop = threading.Event()

    def finish(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second signal ends a refresh at once, which is safe too
        threading.Thread(target=stop.set).start()  # this thread may be holding the event's lock

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, finish)
    for handler in logging.getLogger("itemcf_db").handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    recommender.worker(stop, poll=poll, batch=batch)
