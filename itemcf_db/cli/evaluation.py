"""Commands that judge the model."""

from datetime import datetime
from typing import Any

import click

from itemcf_db.cli.options import command, given
from itemcf_db.cli.output import Output
from itemcf_db.cli.setting_flags import LIKE, as_flags, setting_options, setting_value, typed
from itemcf_db.recommender import Recommender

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


@command(*SPLIT, *HOLDING_OUT, LIKE, *setting_options())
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
    return {
        name: click.INT(value) if name == "like" else setting_value(name, value) for name, value in settings.items()
    }


def _plan(flags: dict[str, Any]) -> dict[str, Any]:
    chosen = typed(flags)
    return chosen | ({"max_users": click.INT(chosen["max_users"])} if chosen.get("max_users") else {})


@command(*SPLIT, *setting_options())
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
        lists[name] = lists.get(name, []) + [setting_value(name, value) for value in values.split(",")]
    result = recommender.tune(grid=lists or None, **typed(flags))
    out.record(
        result,
        f"Trials: {len(result.trials)}{', then interrupted, so nothing was built' if result.interrupted else ''}.",
        f"On unseen ratings, {result.metric} is {result.score:.4f} with the winner and {result.default_score:.4f} "
        f"with the starting settings ({result.split} split).",
        "Baselines: " + ", ".join(f"{who} {score:.4f}" for who, score in result.baselines.items()) + ".",
        *result.warnings,
        f"{'Built as' if result.applied else 'To use the winner'}: itemcf build {as_flags(result.settings)}",
    )


@command(CUTOFF, REPEATS)
@click.argument("file", default="itemcf-report.html")
def report(recommender: Recommender, out: Output, file: str, **flags: Any) -> None:
    """Write one HTML FILE about the data, the accuracy and the clusters."""
    out.record({"path": recommender.report(file, **given(flags))}, f"Wrote {file}.")
