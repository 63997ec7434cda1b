"""The log of events: writing it, counting it into ratings, and reading it."""
