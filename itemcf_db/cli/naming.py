"""Takes items by their titles as well as their ids, and - for a guest. Says when an item or a tag is unknown."""

import difflib
import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import Id, as_in_a_file, those_that_fit
from itemcf_db.recommender import Recommender
from itemcf_db.results import FoundItem

log = logging.getLogger("itemcf_db")


def user_or_guest(given: str) -> str | None:
    return None if given == "-" else given


def user(recommender: Recommender, given: str) -> str:
    """An unknown user has an answer too, which a mistyped id must not pass for."""
    with suppress(ItemCFError):  # an older schema cannot say, and the call itself reports any other fault
        if given != "-" and not recommender.has_user(given):
            log.warning("User %r is unknown.", given)
    return given


def item(recommender: Recommender, given: str) -> Id:
    given = _as_loaded(recommender, given)
    found = recommender.find_items(given, 2)
    if found and _is_its_id(given, found[0]):
        for namesake in (row for row in found[1:] if _is_its_title(given, row)):
            log.info(
                "Taking %r for the id of %s. %s is item %s.", given, found[0].title, namesake.title, namesake.item_id
            )
        return found[0].item_id
    # A mistyped id must not become a film with that year in its title.
    if not found or (given.isdecimal() and not _is_its_title(given, found[0])):
        raise ItemCFError(
            f"There is no item {given!r}, by id or by title, in schema {recommender.schema!r}. `itemcf load-items` "
            "loads titles, and `itemcf find-items WORD` searches them."
        )
    others = " `itemcf find-items` lists other matches." if len(found) > 1 else ""
    log.info("Taking %r for %s (item %s).%s", given, found[0].title, found[0].item_id, others)
    return found[0].item_id


def item_or_new(recommender: Recommender, given: str) -> Id:
    """Where an unknown id has an answer, or is passed over. A lone word is an id, unless it is a whole title."""
    given = _as_loaded(recommender, given)
    found = recommender.find_items(given, 1)
    is_known = any(" " in given or _is_its_id(given, row) or _is_its_title(given, row) for row in found)
    if is_known or not _could_be_an_id(recommender, given):
        return item(recommender, given)
    log.warning("Item %r is unknown.", given)
    return given


def item_to_write(recommender: Recommender, given: str) -> Id:
    """What could be an id is one. Anything else must be a whole title, and just one item's."""
    given = _as_loaded(recommender, given)
    if _could_be_an_id(recommender, given):
        best = recommender.find_items(given, 1)
        if best and _is_its_id(given, best[0]):
            return given
        if best and best[0].title == given and not given.isdecimal():
            raise ItemCFError(f"{given!r} is the title of item {best[0].item_id}, and no item's id. Give the id.")
        log.warning("Item %r is unknown so far.", given)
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


def _as_loaded(recommender: Recommender, given: str) -> str:
    """An id that was copied from a file is the item that a load made of it, unless some item has it as it is spelt."""
    read = as_in_a_file(given)
    return read if read != given and _is_an_id(recommender, read) and not _is_an_id(recommender, given) else given


def _is_an_id(recommender: Recommender, given: str) -> bool:
    return any(_is_its_id(given, row) for row in recommender.find_items(given, 1))


def _is_its_id(given: str, found: FoundItem) -> bool:
    return str(found.item_id).lower() == given.lower()


def _is_its_title(given: str, found: FoundItem) -> bool:
    title = (found.title or "").casefold()
    name = re.sub(r" *\(.*", "", title)
    return given.casefold() in (title, name, re.sub(r"(.*), (the|an?)$", r"\2 \1", name))


def _could_be_an_id(recommender: Recommender, given: str) -> bool:
    return bool(those_that_fit([given], recommender.id_types["item"]))
