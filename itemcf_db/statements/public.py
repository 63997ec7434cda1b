"""`rec.sql`: the documented tables and functions, for the caller's own SQLAlchemy queries."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, SelectBase, TableValuedAlias, func
from sqlalchemy.dialects.postgresql import array

from itemcf_db.errors import ItemCFError
from itemcf_db.functions import Functions, SqlFunction
from itemcf_db.tables import Tables


class SqlObjects:
    """A function takes the arguments that it has in SQL. Each may be a value or a column, and a list a `select`."""

    def __init__(self, tables: Tables, functions: Functions) -> None:
        self.ratings = tables.ratings
        self.items = tables.items
        self.events = tables.events
        self.event_kinds = tables.event_kinds
        self.builds = tables.builds
        self.clusters = tables.clusters
        self.item_clusters = tables.item_clusters
        self.item_stats = tables.item_stats
        self.item_similarities = tables.item_similarities
        self.item_companions = tables.item_companions
        self.item_content = tables.item_content
        self.item_successors = tables.item_successors
        self.item_weights = tables.item_weights

        self.recommend = _table_valued(functions.recommend)
        self.recommend_for = _table_valued(functions.recommend_for)
        self.bought_together = _table_valued(functions.bought_together)
        self.trending = _table_valued(functions.trending)
        self.similar_items = _table_valued(functions.similar_items)
        self.audience = _table_valued(functions.audience)
        self.find_items = _table_valued(functions.find_items)
        self.predict_detail = _table_valued(functions.predict_detail)
        self.predict_items = _table_valued(functions.predict_items)
        self.explain_prediction = _table_valued(functions.explain_prediction)
        self.explain_recommendation = _table_valued(functions.explain_recommendation)
        self._predict = functions.predict

    def predict(self, user_id: Any, item_id: Any) -> ColumnElement[float]:
        return self._predict.call(user_id=user_id, item_id=item_id)


def _table_valued(function: SqlFunction) -> Callable[..., TableValuedAlias]:
    def call(*values: Any, **keywords: Any) -> TableValuedAlias:
        given = dict(zip(function.arguments, values, strict=False)) | keywords
        if len(given) < len(values) + len(keywords) or not given.keys() <= function.arguments.keys():
            raise ItemCFError(f"{function.name} takes each of these at most once: {', '.join(function.arguments)}.")
        lists = {name: _as_list(value) for name, value in given.items() if isinstance(function.arguments[name], ARRAY)}
        return function(**given | lists)

    return call


def _as_list(value: Any) -> Any:
    if isinstance(value, Mapping):
        raise ItemCFError("Give the items as one list, and their ratings as another.")
    if isinstance(query := getattr(value, "statement", value), SelectBase):  # an ORM Query has one inside
        return func.array(query.scalar_subquery())
    if value is None or _is_sql(value):
        return value
    listed = [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    if any(isinstance(member, float) for member in listed):  # psycopg refuses a mixture such as [5, 4.5]
        listed = [float(member) if isinstance(member, int) else member for member in listed]
    return array(listed) if any(map(_is_sql, listed)) else listed


def _is_sql(value: Any) -> bool:
    return isinstance(value, ColumnElement) or hasattr(value, "__clause_element__")
