"""Making, upgrading and dropping a schema, and who may use it."""

from typing import TYPE_CHECKING

from itemcf_db import lazy

__all__ = ["changing", "migrate"]

if TYPE_CHECKING:
    from itemcf_db.store.schema import changing, migrate
else:
    __getattr__ = lazy.submodules(__name__)
