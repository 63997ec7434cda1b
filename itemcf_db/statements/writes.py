"""Single changes to the ratings and events, as statements that any SQLAlchemy connection can run."""

from functools import cached_property
from typing import Any

from sqlalchemy import Executable, bindparam, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from itemcf_db.functions import Functions
from itemcf_db.tables import TIME, Tables


class Writes:
    """Each statement returns a row for what it did."""

    def __init__(self, tables: Tables, functions: Functions) -> None:
        self._ratings = tables.ratings
        self._events = tables.events
        self._functions = functions

    @cached_property
    def rate(self) -> Executable:
        values: dict[str, Any] = {
            "user_id": bindparam("user"),
            "item_id": bindparam("item"),
            "rating": bindparam("value"),
            "rated_at": func.coalesce(bindparam("time", type_=TIME), func.now()),
        }
        new = insert(self._ratings).values(values)
        return new.on_conflict_do_update(
            index_elements=["user_id", "item_id"],
            set_={"rating": new.excluded.rating, "rated_at": new.excluded.rated_at},
        ).returning(self._ratings.c.rating)

    @cached_property
    def record(self) -> Executable:
        values: dict[str, Any] = {
            "user_id": bindparam("user"),
            "item_id": bindparam("item"),
            "kind": bindparam("what"),
            "amount": bindparam("value"),
            "happened_at": func.coalesce(bindparam("time", type_=TIME), func.now()),
            "basket_id": bindparam("basket"),
        }
        return insert(self._events).values(values).returning(self._events.c.amount)

    @cached_property
    def unrate(self) -> Executable:
        columns = self._ratings.c
        pair = columns.user_id == bindparam("user"), columns.item_id == bindparam("item")
        return delete(self._ratings).where(*pair).returning(columns.rating)

    @cached_property
    def forget_user(self) -> Executable:
        return select(self._functions.forget_user.call(rater=bindparam("user")))
