"""Alembic revisions. They own the tables, types and indexes."""
