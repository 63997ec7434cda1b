"""The private PostgreSQL, which is used when there is no URL."""

from typing import TYPE_CHECKING

from itemcf_db import lazy

__all__ = ["private", "programs"]

if TYPE_CHECKING:
    from itemcf_db.server import private, programs
else:
    __getattr__ = lazy.submodules(__name__)
