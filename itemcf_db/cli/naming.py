"""Takes items by their titles as well as their ids, and - for a guest. Says when an item or a tag is unknown."""

import difflib
import logging
import re
from collections.abc import Iterable
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import Id, those_that_fit
from itemcf_db.recommender import Recommender
from itemcf_db.results import FoundItem

log = logging.getLogger("itemcf_db")


def user_or_guest(given: str) -> str | None:
    return None if given == "-" else given


def item(recommender: Recommender, given: str) -> Id:
    found = recommender.find_items(given, 1)  # which for an id searches no titles
    if found and _is_its_id(given, found[0]):
        return found[0].item_id
    # A mistyped id must not become a film with that year in its title.
    if not found or (given.isdecimal() and not _is_its_title(given, found[0])):
        raise ItemCFError(
            f"There is no item {given!r}, by id or by title. `itemcf load-items` loads titles, "
            "and `itemcf find-items WORD` searches them."
        )
    others = " `itemcf find-items` lists other matches." if len(recommender.find_items(given, 2)) > 1 else ""
    log.info("Taking %r for %s (item %s).%s", given, found[0].title, found[0].item_id, others)
    return found[0].item_id


def item_or_new(recommender: Recommender, given: str) -> Id:
    """Where an unknown id has an answer, or is passed over. A lone word is an id, unless it is a whole title."""
    found = recommender.find_items(given, 1)
    is_known = any(" " in given or _is_its_id(given, row) or _is_its_title(given, row) for row in found)
    if is_known or not _could_be_an_id(recommender, given):
        return item(recommender, given)
    log.warning("Item %r is unknown.", given)
    return given


def item_to_write(recommender: Recommender, given: str) -> Id:
    """What could be an id is one. Anything else must be a whole title, and just one item's."""
    if _could_be_an_id(recommender, given):
        best = [] if given.isdecimal() else recommender.find_items(given, 1)
        if best and best[0].title == given and not _is_its_id(given, best[0]):
            raise ItemCFError(f"{given!r} is the title of item {best[0].item_id}, and no item's id. Give the id.")
        return given
    found = [row for row in recommender.find_items(given, 2) if _is_its_title(given, row)]
    if len(found) != 1:
        raise ItemCFError(
            f"The item {given!r} does not fit this schema's ids, and is not the whole title of just one item. "
            "`itemcf find-items WORD` gives ids."
        )
    log.info("Taking %r for %s (item %s).", given, found[0].title, found[0].item_id)
    return found[0].item_id


def in_filters(recommender: Recommender, filters: dict[str, Any]) -> dict[str, Any]:
    check_tags(recommender, [*filters.get("tags", ()), *filters.get("exclude_tags", ())])
    lists = (name for name in ("include", "exclude") if name in filters)
    return filters | {name: [item_or_new(recommender, given) for given in filters[name]] for name in lists}


def check_tags(recommender: Recommender, tags: Iterable[str]) -> None:
    unseen = [tag for tag in tags if not recommender.trending(1, tags=[tag])]  # quicker than reading every item's tags
    known = recommender.tags() if unseen else {}
    for tag in (tag for tag in unseen if tag not in known):
        spellings = {name.lower(): name for name in known}
        close = [spellings[name] for name in difflib.get_close_matches(tag.lower(), spellings)]
        advice = (
            f"Some tags are: {', '.join(close or list(known)[:10])}."
            if known
            else "Load tags with `itemcf load-items`."
        )
        raise ItemCFError(f"No item has the tag {tag!r}. {advice}")


def _is_its_id(given: str, found: FoundItem) -> bool:
    return str(found.item_id).lower() == given.lower()


def _is_its_title(given: str, found: FoundItem) -> bool:
    title = (found.title or "").casefold()
    name = re.sub(r" *\(.*", "", title)
    return given.casefold() in (title, name, re.sub(r"(.*), (the|an?)$", r"\2 \1", name))


def _could_be_an_id(recommender: Recommender, given: str) -> bool:
    return bool(those_that_fit([given], recommender.id_types["item"]))
