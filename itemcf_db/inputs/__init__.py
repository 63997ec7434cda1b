"""Files and frames in, one checked table out, by `reading.read`. Nothing here knows PostgreSQL."""
