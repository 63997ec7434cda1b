"""Each kind of source, opened as a `Table`."""
