"""The user's own tables, views and queries: reading them once, and following them."""
