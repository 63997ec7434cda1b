"""Commands that build, refresh and judge the model."""

import logging
import signal
import threading
from datetime import datetime
from typing import Any

import click

from itemcf_db.cli.options import command, given
from itemcf_db.cli.output import Output
from itemcf_db.recommender import Recommender
from itemcf_db.results import Build
from itemcf_db.settings import Settings

CUTOFF = click.Option(
    ["--cutoff"],
    type=datetime.fromisoformat,
    metavar="DATE",
    help="Train before this ISO date or time, and test from it.",
)
REPEATS = click.Option(
    ["--repeats"], type=click.Choice(["never", "allow", "only"]), help="As for recommend. Default: never."
)
SPLIT = (
    click.Option(
        ["--split"],
        type=click.Choice(["auto", "random", "time", "last"]),
        help="Default: auto, which is time where there are times.",
    ),
    CUTOFF,
    REPEATS,
    click.Option(["-n", "--n"], type=int, help="The length of the lists. Default: 10."),
    click.Option(["--relevant"], type=float, help="The least test rating that counts as a hit."),
)
HOLDING_OUT = (
    click.Option(["--test"], metavar="FILE", help="Test on these ratings instead of a split."),
    click.Option(["--test-share"], type=float, help="For the random and time splits. Default: 0.2."),
    click.Option(["--last"], type=int, help="Hold out so many of each user's last ratings. --split last takes 1."),
    click.Option(["--folds"], type=int, help="Cross-validate instead."),
    click.Option(["--max-users"], metavar="NUMBER", help="Test on a sample of users; none takes all. Default: 10000."),
)
LIKE = click.Option(
    ["--like"], type=int, metavar="BUILD", help="Start from that build's settings. See `itemcf builds`."
)


def _setting_options() -> list[click.Option]:
    """One flag per setting. Values stay text here, and Settings checks them."""
    options = []
    for name, field in Settings.model_fields.items():
        flag = f"--{name.replace('_', '-')}"
        if field.annotation is bool:
            options.append(click.Option([f"{flag}/--no-{flag[2:]}"], help=field.description))
        else:
            schema = Settings.model_json_schema()["properties"][name]
            choices = schema.get("anyOf", [schema])[0].get("enum")
            options.append(click.Option([flag], metavar="|".join(choices or ["NUMBER"]), help=field.description))
    return options


def _value(name: str, text: Any) -> Any:
    """`none` is None, except where it names a centring."""
    return None if str(text).lower() == "none" and name != "centering" else text


def _typed(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: _value(name, value) for name, value in given(flags).items()}


def _as_flags(settings: dict[str, Any]) -> str:
    return " ".join(_as_flag(name, value) for name, value in (settings or {"preset": "tuned"}).items())


def _as_flag(name: str, value: Any) -> str:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    return f"--{flag} {str(value).lower()}"


def report_build(out: Output, done: Build) -> None:
    took = f"in {done.seconds['total']:.1f} s"
    summaries = {
        "none": "Nothing has changed since the last refresh.",
        "refresh": f"Took in {done.changes:,} changes and recomputed {done.recomputed_items:,} items {took}.",
        "build": f"Built on {done.ratings:,} ratings ({done.settings['feedback']}) by {done.users:,} users {took}: "
        f"{done.items:,} items in {done.settings['clusters']:,} clusters, preset {done.settings['preset']}. "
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


@command(LIKE, *_setting_options())
@click.option("--threads", type=int, help="Default: every core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the blocks on this Dask cluster.")
def build(recommender: Recommender, out: Output, **flags: Any) -> None:
    """Build and publish a model. With no settings, repeat the last build's."""
    report_build(out, recommender.build(**_typed(flags)))


@command()
@click.option("-n", "--n", type=int, default=20, show_default=True, help="How many.")
def builds(recommender: Recommender, out: Output, n: int) -> None:
    """List the builds that brought other settings. `build --like` goes back to one."""
    rows = [
        (run.build_id, run.finished_at.replace(microsecond=0), _as_flags(run.requested or {}))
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


@command(*SPLIT, *HOLDING_OUT, LIKE, *_setting_options())
def evaluate(recommender: Recommender, out: Output, **flags: Any) -> None:
    """Measure accuracy on held-out ratings, beside plain baselines."""
    result = recommender.evaluate(**_plan(flags))
    if out.format == "json":
        out.record(result)
        return
    columns = result.to_columns()
    out.grid(
        list(columns),
        list(zip(*columns.values(), strict=True)),
        f"{result.test_ratings:,} test ratings; lists of {result.n} for {result.ranked_users:,} users",
    )
    if out.format == "table":
        out.rows(result.by_history, "By ratings in the user's history")
        out.say("")
        out.say("Seconds: " + ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in result.seconds.items()))
    for sentence in filter(None, (result.method, result.summary, *result.warnings)):
        out.say(sentence)


@command(*SPLIT, *HOLDING_OUT)
@click.argument("candidates", nargs=-1, required=True)
def compare(recommender: Recommender, out: Output, candidates: tuple[str, ...], **flags: Any) -> None:
    """Measure the last build's settings and CANDIDATES on one split.

    Each is a list of settings, such as ridge=100,use-time=false or like=3. `itemcf build --help` has them all.
    """
    result = recommender.compare({"now": {}} | {text: _settings(text) for text in candidates}, **_plan(flags))
    out.rows(result.rows)
    for sentence in (result.method, *result.summary):
        out.say(sentence)


def _settings(text: str) -> dict[str, Any]:
    pairs = [part.strip().split("=", 1) for part in text.split(",")]
    if any(len(pair) < 2 for pair in pairs):
        raise click.UsageError(f"Write {text!r} as SETTING=VALUE, with commas between settings.")
    settings = {name.replace("-", "_"): value for name, value in pairs}
    return {name: click.INT(value) if name == "like" else _value(name, value) for name, value in settings.items()}


def _plan(flags: dict[str, Any]) -> dict[str, Any]:
    chosen = _typed(flags)
    return chosen | ({"max_users": click.INT(chosen["max_users"])} if chosen.get("max_users") else {})


@command(*SPLIT, *_setting_options())
@click.option(
    "--metric", type=click.Choice(["ndcg", "precision", "recall", "hit_rate", "rmse", "mae"]), help="Default: ndcg."
)
@click.option("--seconds", type=float, help="The time budget. Default: 120.")
@click.option("--grid", multiple=True, metavar="SETTING=A,B", help="Try just these values. Repeatable.")
@click.option("--apply", is_flag=True, help="Build with the winner.")
def tune(recommender: Recommender, out: Output, grid: tuple[str, ...], **flags: Any) -> None:
    """Search for better settings. Ctrl-C keeps the best so far."""
    lists: dict[str, list[Any]] = {}
    for entry in grid:
        flag, _, values = entry.partition("=")
        name = flag.replace("-", "_")
        lists[name] = lists.get(name, []) + [_value(name, value) for value in values.split(",")]
    result = recommender.tune(grid=lists or None, **_typed(flags))
    out.record(
        result,
        f"Trials: {len(result.trials)}{', then interrupted, so nothing was built' if result.interrupted else ''}.",
        f"On unseen ratings, {result.metric} is {result.score:.4f} with the winner and {result.default_score:.4f} "
        f"with the starting settings ({result.split} split).",
        "Baselines: " + ", ".join(f"{who} {score:.4f}" for who, score in result.baselines.items()) + ".",
        *result.warnings,
        f"{'Built as' if result.applied else 'To use the winner'}: itemcf build {_as_flags(result.settings)}",
    )


@command(CUTOFF, REPEATS)
@click.argument("file", default="itemcf-report.html")
def report(recommender: Recommender, out: Output, file: str, **flags: Any) -> None:
    """Write one HTML FILE about the data, the accuracy and the clusters."""
    out.record({"path": recommender.report(file, **given(flags))}, f"Wrote {file}.")
