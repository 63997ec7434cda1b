"""Each benchmark prints Markdown tables. They use the same database as `itemcf`, in schemas named bench_*."""

import importlib

import click

BENCHMARKS = (
    "accuracy",
    "catalogue",
    "events",
    "follow",
    "future",
    "host",
    "load",
    "movielens",
    "paths",
    "replay",
    "rounds",
    "scale",
    "soak",
    "speed",
    "study",
    "tuning",
)

main = click.Group(commands={name: importlib.import_module(f"benchmarks.{name}").main for name in BENCHMARKS})
if __name__ == "__main__":
    main()
