"""Each job reads from the store, calls the model or the readers, and writes back."""

from typing import TYPE_CHECKING

from itemcf_db import lazy
from itemcf_db.jobs import setup  # serving needs this one, and it is small

__all__ = [
    "build",
    "campaign",
    "export",
    "follow",
    "intake",
    "load",
    "load_query",
    "pairs",
    "refresh",
    "run",
    "setup",
    "sync",
    "worker",
]

if TYPE_CHECKING:
    from itemcf_db.jobs import (
        build,
        campaign,
        export,
        follow,
        intake,
        load,
        load_query,
        pairs,
        refresh,
        run,
        sync,
        worker,
    )
else:
    __getattr__ = lazy.submodules(__name__, are_large=True)
