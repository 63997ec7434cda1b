"""Files and frames in, one checked table out. Nothing here knows PostgreSQL."""
