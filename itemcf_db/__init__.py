"""Item-based collaborative filtering that lives in PostgreSQL."""

from typing import TYPE_CHECKING

from itemcf_db.errors import ItemCFError
from itemcf_db.recommender import Recommender

__all__ = ["AsyncRecommender", "ItemCFError", "Recommender"]

if TYPE_CHECKING:
    from itemcf_db.async_recommender import AsyncRecommender
else:

    def __getattr__(name: str) -> type:
        """SQLAlchemy's asyncio brings its ORM along, which would slow the start of every command."""
        if name != "AsyncRecommender":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from itemcf_db.async_recommender import AsyncRecommender

        return AsyncRecommender
