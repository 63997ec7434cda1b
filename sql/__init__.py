"""One function or view per file. `itemcf.` stands for the schema that it is installed in."""
