"""Item-based collaborative filtering that lives in PostgreSQL."""

from itemcf_db.errors import ItemCFError
from itemcf_db.recommender import Recommender

__all__ = ["ItemCFError", "Recommender"]
