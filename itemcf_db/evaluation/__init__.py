"""Judges settings on held-out ratings, through the real SQL functions."""

from typing import TYPE_CHECKING

from itemcf_db import lazy

__all__ = ["compare", "evaluate", "report", "splits", "tune"]

if TYPE_CHECKING:
    from itemcf_db.evaluation import compare, evaluate, report, splits, tune
else:
    __getattr__ = lazy.submodules(__name__, are_large=True)
