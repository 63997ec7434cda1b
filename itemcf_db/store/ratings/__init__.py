"""The ratings, going in and coming out, and the log of their changes."""
