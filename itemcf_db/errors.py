"""The one error that callers need to catch."""


class ItemCFError(Exception):
    """Something that the caller can put right. The message names the cause and the way out."""


class ConnectionLost(ItemCFError):
    """PostgreSQL cannot be reached. Trying again later may work."""


class LooksLikeCounts(ItemCFError):
    """A build needs the `feedback` setting."""


class TableBusy(ItemCFError):
    """Another transaction held a lock for longer than we may keep the application queued behind us."""
