"""Where a table starts, and which column is which."""
