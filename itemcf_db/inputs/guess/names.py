"""Which column is which, in a table with a header. Each step takes the roles so far, and returns them with its own."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from itemcf_db.errors import ItemCFError
from itemcf_db.inputs.guess import event_columns
from itemcf_db.inputs.guess import vocabulary as usual
from itemcf_db.inputs.guess.vocabulary import DATE, EVENT_NAMES, mostly, plain_name

Roles = dict[str, int]


@dataclass(frozen=True)
class Header:
    label: str
    names: list[str]
    columns: list[list[str]]
    open_roles: list[str]
    """Those that the caller has left to us."""

    @cached_property
    def plain(self) -> list[str]:
        plain = list(map(plain_name, self.names))
        return [usual.OF_THE_ORDER.get(name, name) for name in plain] if "lineitemsku" in plain else plain

    def with_usual_names(self, given: Roles, known: dict[str, list[str]]) -> Roles:
        roles = dict(given)
        for role in (role for role in self.open_roles if role in known and role not in EVENT_NAMES):
            matches = ([at for at in self._left(roles) if self.plain[at] == name] for name in known[role])
            rivals = list(filter(None, matches))
            if role == "tags":  # a shop's export may leave its tags blank, and fill in its categories
                rivals.sort(key=lambda places: not self.columns[places[0]])
            found = rivals[0] if rivals else []
            if len(found) > 1:
                name = self.names[found[0]]
                raise ItemCFError(f"{self.label} has two columns named {name!r}. Give --{role} a position.")
            roles |= {role: found[0]} if found else {}
        return roles

    def with_events(self, found: Roles, required: tuple[str, ...]) -> Roles:
        """Also a required id, where just one column is left for it."""
        roles, left = dict(found), self._left(found)
        of_events = event_columns.by_name(self.plain, self.columns, left, self._unfilled(roles))
        if "rating" in roles and "rating" in self.open_roles:
            at = roles["rating"]
            role = event_columns.role_of_rating(self.plain[at], self.columns[at], beside=of_events)
            if role is None:
                del roles["rating"]
            elif role in self._unfilled(roles):
                roles[role] = roles.pop("rating")
        missing = [role for role in self._unfilled(roles) if role in required]
        unclaimed = [at for at in left if at not in of_events.values() or (missing == ["item"] and len(left) == 1)]
        is_the_last = len(missing) == len(unclaimed) == 1 and roles and "basket" not in of_events
        if is_the_last and not mostly(self.columns[unclaimed[0]], r"\d+[-/.,]\d*[1-9].*"):
            roles[missing[0]] = unclaimed[0]
        if "rating" in roles:
            return roles
        roles |= {role: at for role, at in of_events.items() if at not in roles.values()}
        if "time" in self.open_roles and "time" in roles and self.plain[roles["time"]] == "updatedat":
            del roles["time"]  # a rating is as of its last change, but an order as of when it was made
            return self.with_usual_names(roles, {"time": sorted(usual.TIME, key="updatedat".__eq__)})
        return roles

    def with_likely_names(self, found: Roles) -> Roles:
        """A time and a rating, under names that only hint at them."""
        left = self._left(found)
        dates = [at for at in left if mostly(self.columns[at], DATE)]
        times = [at for at in dates if re.search(usual.LIKELY_TIMES, self.plain[at])]
        roles = found | {"time": times[0]} if "time" in self._unfilled(found) and len(times) == 1 else found
        if "rating" not in self._unfilled(roles):
            return roles
        left = [at for at in left if at not in dates and self.plain[at] not in (*usual.USER, *usual.ITEM)]
        left = [at for at in left if not re.search(usual.NEVER_RATINGS, self.plain[at])]
        named = [at for at in left if re.search(usual.LIKELY_RATINGS, self.plain[at])]
        # Beside a quantity, it may be the product's average.
        if len(named) == 1 and "user" in roles and "amount" not in roles:
            return {role: at for role, at in roles.items() if role not in EVENT_NAMES} | {"rating": named[0]}
        if len(named) != 1 and roles.keys() & {"kind", "amount"}:
            return roles
        could_be = named if len(named) == 1 else left
        opinions = [repr(self.names[at]) for at in could_be if mostly(self.columns[at], usual.OPINION)]
        if opinions and "user" in roles:
            raise ItemCFError(
                f"Cannot tell whether column {' or '.join(opinions):.500} of {self.label} holds the users' ratings. "
                f"If so, name it with --rating {opinions[0] if len(opinions) == 1 else 'NAME'}. For a log of events, "
                "pass --no-rating (rating=False), and --amount if it holds quantities."
            )
        return roles

    def refuse_line_numbers(self, roles: Roles) -> None:
        """Some shops call a line of an order its item."""
        at = roles["item"]
        if "item" not in self.open_roles or "basket" not in roles or self.plain[at] != "itemid":
            return
        repeats = [len(set(values)) < len(values) for values in self.columns]
        products = (other for other in self._left(roles) if self.plain[other] in ("productid", "sku"))
        rivals = [self.names[other] for other in products if repeats[other]]
        if rivals and not repeats[at]:
            raise ItemCFError(
                f"In {self.label}, {self.names[at]!r} differs on every row, so it may only number the lines of orders. "
                f"Pass --item {rivals[0]!r} if so, or else --item {self.names[at]!r}."
            )

    def refuse_another_key(self, roles: Roles, count_rated: Callable[[list[str]], int]) -> None:
        """A catalogue may have both an id and a SKU, and the ratings go by one of them."""
        rivals = [at for at in self._left(roles) if self.plain[at] in usual.ITEM_KEY]
        if "item" not in self.open_roles or not rivals:
            return
        counts = {self.names[at]: count_rated(self.columns[at]) for at in (roles["item"], *rivals)}
        taken, best = self.names[roles["item"]], max(counts, key=counts.__getitem__)
        if counts[best] > counts[taken]:
            raise ItemCFError(
                f"In {self.label}, {best!r} matches more of the rated items than {taken!r} does: {counts[best]} "
                f"against {counts[taken]} in the first rows. Say which holds their ids, as with --item {best!r}."
            )

    def refuse_cents(self, roles: Roles) -> None:
        at = roles.get("amount")
        if at is None or "amount" not in self.open_roles or not event_columns.may_be_money(self.plain, at):
            return
        if mostly(self.columns[at], r"-?\d{3,}.*"):
            raise ItemCFError(
                f"Column {self.names[at]!r} of {self.label} is mostly 100 or more, so it could be money in cents. "
                f"If so, pass --no-amount (amount=False). If it holds counts, pass --amount {self.names[at]!r}."
            )

    def _left(self, roles: Roles) -> list[int]:
        return [at for at, name in enumerate(self.plain) if name and at not in roles.values()]

    def _unfilled(self, roles: Roles) -> list[str]:
        return [role for role in self.open_roles if role not in roles]
