"""What an application does on each request: answers and single writes, over any channel."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, Unpack

from sqlalchemy import Executable

from itemcf_db import arguments, jobs
from itemcf_db.arguments import FilledFilters, Filters, ItemFilters, UserFilters
from itemcf_db.errors import ItemCFError
from itemcf_db.functions import SqlFunction
from itemcf_db.ids import Id, IdType, to_id, to_ids
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.results import (
    AudienceMember,
    Cluster,
    Contribution,
    FoundItem,
    Lists,
    Prediction,
    Recommendation,
    SimilarItem,
)
from itemcf_db.spellings import DEFAULT_KIND
from itemcf_db.statements.public import SqlObjects
from itemcf_db.store import batches
from itemcf_db.store.connection import failures
from itemcf_db.store.connection.channel import Channel
from itemcf_db.store.connection.joined import Joinable, JoinedChannel
from itemcf_db.tabular import Rows

P = ParamSpec("P")
R = TypeVar("R")


class IdTypes(NamedTuple):
    user: IdType
    item: IdType


@dataclass
class Memory:
    """What spares each call a look at the schema. The clients that `using` makes share it."""

    types: IdTypes | None = None


def _rechecking(method: Callable[Concatenate["Client", P], R]) -> Callable[Concatenate["Client", P], R]:
    """After an error the id types are read again: the schema may be new."""

    @wraps(method)
    def call(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return method(self, *args, **kwargs)
        except ItemCFError as error:
            self._memory.types = None
            if failures.is_of_something_missing(error):
                way_out = "If the schema is of an earlier release, its owner can upgrade it with `itemcf status`."
                raise ItemCFError(f"{error} {way_out}") from error
            raise

    return call


class Client:
    def __init__(self, channel: Channel, memory: Memory | None = None) -> None:
        self._channel = channel
        self._memory = memory or Memory()

    @property
    def schema(self) -> str:
        return self._channel.schema

    @cached_property
    def sql(self) -> SqlObjects:
        """Our tables and functions, for your own SQLAlchemy queries."""
        return SqlObjects(self._channel.tables, self._channel.functions)

    def using(self, session: Joinable) -> "Client":
        """The answers and single writes, inside the transaction of an SQLAlchemy Session or Connection."""
        return Client(JoinedChannel(self.schema, session), self._memory)

    @_rechecking
    def predict(self, user_id: Id, item_id: Id) -> Prediction:
        (row,) = self._channel.fetch(self._channel.answers.predict, self._pair(user_id, item_id))
        return Prediction(*row)

    @_rechecking
    def predict_many(self, pairs: Any) -> Any:
        """A frame gains `prediction`, `source` and `neighbors`. Pairs give a list, and a path an Arrow table."""
        return jobs.pairs.predict_many(self._channel, self._types._asdict(), pairs)

    @_rechecking
    def recommend(self, user_id: Id | None, n: int = 10, **filters: Unpack[UserFilters]) -> Rows[Recommendation]:
        """None is a guest."""
        given = {"user_id": self._user_or_guest(user_id)} | self._list_arguments(n, filters)
        return self._ask(self._channel.functions.recommend, given, Recommendation)

    @_rechecking
    def recommend_many(self, user_ids: Iterable[Id], n: int = 10, **filters: Unpack[UserFilters]) -> Lists:
        users = to_ids(user_ids, self._types.user, "user")
        return batches.recommend_many(self._channel, users, self._list_arguments(n, filters))

    @_rechecking
    def recommend_for(
        self,
        basket: Mapping[Any, float | None] | Iterable[Id],
        n: int = 10,
        *,
        in_order: bool = False,
        **filters: Unpack[Filters],
    ) -> Rows[Recommendation]:
        """A list for some items, with or without their ratings. With `in_order` they are a session, oldest first."""
        if hasattr(basket, "iloc") and not Wanted.items().recognised([str(getattr(basket, "name", ""))]):
            raise ItemCFError("A pandas Series could hold items or their ratings. Pass its .tolist() or .to_dict().")
        given: dict[str, Any] = {"item_ids": to_ids(basket, self._types.item, "item")}
        if in_order:
            if isinstance(basket, Set):
                raise ItemCFError("A set has no order. With in_order, pass a list of items, oldest first.")
            given["in_order"] = True
        if isinstance(basket, Mapping):
            given["ratings"] = [
                None if value is None else arguments.number(value, "rating") for value in basket.values()
            ]
        given |= self._list_arguments(n, filters, Filters)
        return self._ask(self._channel.functions.recommend_for, given, Recommendation)

    @_rechecking
    def bought_together(
        self, item_ids: Iterable[Id], n: int = 10, **filters: Unpack[FilledFilters]
    ) -> Rows[Recommendation]:
        """What is often in one basket with these items."""
        items = to_ids(item_ids, self._types.item, "item")
        given = {"item_ids": items} | self._list_arguments(n, filters, FilledFilters)
        return self._ask(self._channel.functions.bought_together, given, Recommendation)

    @_rechecking
    def trending(self, n: int = 10, **filters: Unpack[ItemFilters]) -> Rows[Recommendation]:
        """What is popular now. The score is the item's share of the recent likes."""
        given = self._list_arguments(n, filters, ItemFilters)
        return self._ask(self._channel.functions.trending, given, Recommendation)

    @_rechecking
    def similar_items(self, item_id: Id, n: int = 10, **filters: Unpack[ItemFilters]) -> Rows[SimilarItem]:
        given = {"item_id": self._item(item_id)} | self._list_arguments(n, filters, ItemFilters)
        found = self._ask(self._channel.functions.similar_items, given, SimilarItem)
        return Rows((row if row.support else replace(row, source="content") for row in found), SimilarItem)

    @_rechecking
    def audience(self, item_id: Id, n: int = 10) -> Rows[AudienceMember]:
        """The users to tell about an item: those for whom `recommend` scores it highest."""
        given = {"item_id": self._item(item_id), "n": arguments.count(n, "n")}
        return self._rows(self._channel.answers.audience, given, AudienceMember)

    @_rechecking
    def find_items(self, text: str, n: int = 10) -> Rows[FoundItem]:
        """The item with this id, and then those whose titles have words that begin with each of these."""
        given = {"text": str(text).replace("\0", ""), "n": arguments.count(n, "n")}
        return self._rows(self._channel.answers.find_items, given, FoundItem)

    @_rechecking
    def clusters(self) -> Rows[Cluster]:
        return self._rows(self._channel.answers.clusters, {}, Cluster)

    @_rechecking
    def tags(self) -> dict[str, int]:
        """Each tag with its number of items, the commonest first."""
        return dict(self._fetch(self._channel.answers.tags, {}))

    @_rechecking
    def explain_prediction(self, user_id: Id, item_id: Id) -> Rows[Contribution]:
        return self._ask(self._channel.functions.explain_prediction, self._pair(user_id, item_id), Contribution)

    @_rechecking
    def explain_recommendation(
        self, user_id: Id | None, item_id: Id, *, basket: Iterable[Id] | None = None
    ) -> Rows[Contribution]:
        given: dict[str, Any] = {"user_id": self._user_or_guest(user_id), "item_id": self._item(item_id)}
        if basket is not None:
            given["basket"] = to_ids(basket, self._types.item, "item")
        return self._ask(self._channel.functions.explain_recommendation, given, Contribution)

    @_rechecking
    def rate(self, user_id: Id, item_id: Id, rating: float = 1, rated_at: datetime | None = None) -> None:
        """Add or replace a rating. It counts for that user at once. A time with no zone is UTC."""
        time = None if rated_at is None else arguments.moment(rated_at, "rated_at")
        value = arguments.number(rating, f"rating by user {user_id!r} of item {item_id!r}")
        row = {"user": self._user(user_id), "item": self._item(item_id), "value": value, "time": time}
        self._channel.fetch(self._channel.writes.rate, row)

    @_rechecking
    def record(
        self,
        user_id: Id | None,
        item_id: Id,
        kind: str = DEFAULT_KIND,
        amount: float = 1,
        happened_at: datetime | None = None,
        basket: Id | None = None,
    ) -> None:
        """Add one event. It counts for that user at once. A guest has no user, and needs a basket."""
        if user_id is None and basket is None:
            raise ItemCFError("An event needs a user or, for a guest, a basket.")
        row = {
            "user": self._user_or_guest(user_id),
            "item": self._item(item_id),
            "what": arguments.kind(kind),
            "value": arguments.number(amount, "amount"),
            "time": None if happened_at is None else arguments.moment(happened_at, "happened_at"),
            "basket": None if basket is None else to_id(basket, "text", "basket"),
        }
        self._channel.fetch_once(self._channel.writes.record, row)

    @_rechecking
    def unrate(self, user_id: Id, item_id: Id) -> bool:
        """Returns whether there was such a rating."""
        pair = {"user": self._user(user_id), "item": self._item(item_id)}
        return bool(self._channel.fetch(self._channel.writes.unrate, pair))

    @_rechecking
    def forget_user(self, user_id: Id) -> int:
        """Delete a user's events and ratings, and return how many ratings. A refresh removes their influence."""
        ((removed,),) = self._channel.fetch(self._channel.writes.forget_user, {"user": self._user(user_id)})
        return int(removed)

    def _ask(self, function: SqlFunction, given: dict[str, Any], kind: type[R]) -> Rows[R]:
        return self._rows(self._channel.answers.titled(function, tuple(given)), given, kind)

    def _rows(self, statement: Executable, given: dict[str, Any], kind: type[R]) -> Rows[R]:
        return Rows((kind(*row) for row in self._fetch(statement, given)), kind)

    def _fetch(self, statement: Executable, given: dict[str, Any]) -> Sequence[Any]:
        _ = self._types  # which says so if there is no recommender
        return self._channel.fetch(statement, given)

    @property
    def _types(self) -> IdTypes:
        types = self._memory.types = self._memory.types or self._read_types()
        return types

    def _read_types(self) -> IdTypes:
        found = dict(self._channel.fetch(self._channel.answers.id_types))
        if len(found) < 2:
            raise ItemCFError(self._missing)
        return IdTypes(found["user_key"], found["item_key"])

    @property
    def _missing(self) -> str:
        others = ", ".join(name for (name,) in self._channel.fetch(self._channel.answers.recommenders))
        check = f"choose another with --schema: {others:.200}" if others else "check --schema"
        return (
            f"There is no recommender in schema {self.schema!r} yet. "
            f"Load ratings with `itemcf load FILE` and then run `itemcf build`, or {check}."
        )

    def _user(self, value: Id) -> Id:
        return to_id(value, self._types.user, "user")

    def _user_or_guest(self, value: Id | None) -> Id | None:
        return None if value is None else self._user(value)

    def _item(self, value: Id) -> Id:
        return to_id(value, self._types.item, "item")

    def _pair(self, user_id: Id, item_id: Id) -> dict[str, Any]:
        return {"user_id": self._user(user_id), "item_id": self._item(item_id)}

    def _list_arguments(self, n: int, filters: Mapping[str, Any], known: type = UserFilters) -> dict[str, Any]:
        return arguments.for_list(n, filters, self._types.item, known=known)
