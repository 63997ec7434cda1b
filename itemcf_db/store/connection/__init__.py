"""Reaching PostgreSQL: addresses, the pool, sessions, errors and the binary format."""
