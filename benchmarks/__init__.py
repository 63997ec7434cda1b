"""Benchmarks. `python -m benchmarks --help` lists them, and docs/benchmarks.md has the results."""
