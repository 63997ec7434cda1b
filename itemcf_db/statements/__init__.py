"""What an application runs on each request, as SQLAlchemy statements that know no connection."""
