"""Takes items by their titles as well as their ids, and says when an item or a tag is unknown."""

import difflib
import logging
import re
from collections.abc import Iterable
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import Id
from itemcf_db.recommender import Recommender

log = logging.getLogger("itemcf_db")
COULD_BE_AN_ID = r"\S+"


def item(recommender: Recommender, given: str) -> Id:
    found = recommender.find_items(given, 2)
    if found and str(found[0].item_id).lower() == given.lower():
        return found[0].item_id
    if not found or given.isdecimal():  # a mistyped id must not become a film with that year in its title
        raise ItemCFError(f"There is no item {given!r}, by id or by title. `itemcf find-items WORD` searches titles.")
    others = " `itemcf find-items` lists other matches." if len(found) > 1 else ""
    log.info("Taking %r for %s (item %s).%s", given, found[0].title, found[0].item_id, others)
    return found[0].item_id


def item_or_new(recommender: Recommender, given: str) -> Id:
    """Where an unknown id has an answer, or is passed over."""
    try:
        return item(recommender, given)
    except ItemCFError:
        if not re.fullmatch(COULD_BE_AN_ID, given):
            raise
        log.warning("Item %r is unknown.", given)
        return given


def in_filters(recommender: Recommender, filters: dict[str, Any]) -> dict[str, Any]:
    check_tags(recommender, [*filters.get("tags", ()), *filters.get("exclude_tags", ())])
    lists = (name for name in ("include", "exclude", "basket") if name in filters)
    return filters | {name: [item_or_new(recommender, given) for given in filters[name]] for name in lists}


def check_tags(recommender: Recommender, tags: Iterable[str]) -> None:
    known = recommender.tags() if tags else {}
    for tag in tags:
        if tag not in known:
            spellings = {name.lower(): name for name in known}
            close = [spellings[name] for name in difflib.get_close_matches(tag.lower(), spellings)]
            advice = (
                f"Some tags are: {', '.join(close or list(known)[:10])}."
                if known
                else "Load tags with `itemcf load-items`."
            )
            raise ItemCFError(f"No item has the tag {tag!r}. {advice}")
