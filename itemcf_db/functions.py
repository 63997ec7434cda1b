"""One schema's SQL functions, as SQLAlchemy objects. sql/ defines them, and a test holds the two alike."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import BigInteger, Boolean, Double, Integer, TableValuedAlias, Text, cast, column, literal_column
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import Function

from itemcf_db.tables import OwnType, array_of


class _Call(Function[Any]):
    """SQLAlchemy's own rendering of a qualified function mangles a schema name that holds a percent sign."""

    inherit_cache = True


@compiles(_Call)
def _qualified_call(call: _Call, compiler: SQLCompiler, **options: Any) -> str:
    schema = compiler.preparer.quote_identifier(call.packagenames[0])
    return f"{schema}.{call.name}{compiler.process(call.clause_expr, **options)}"


@dataclass(frozen=True, eq=False)
class SqlFunction:
    schema: str
    name: str
    arguments: dict[str, Any]
    columns: dict[str, Any]

    def __call__(self, **given: Any) -> TableValuedAlias:
        """A call to select from. Arguments and columns go by name, so a newer schema may add to either."""
        return self.call(**given).table_valued(*(column(name, kind) for name, kind in self.columns.items()))

    def call(self, **given: Any) -> Function[Any]:
        named = [literal_column(name).op("=>")(cast(value, self.arguments[name])) for name, value in given.items()]
        return _Call(self.name, *named, packagenames=(self.schema,), type_=self.columns.get(self.name))


class Functions:
    def __init__(self, schema: str) -> None:
        user, item = OwnType(schema, "user_key"), OwnType(schema, "item_key")
        items = array_of(item)
        pair = {"user_id": user, "item_id": item}
        filters = {"n": Integer, "include": items, "exclude": items, "tags": array_of(Text), "max_per_cluster": Integer}
        exclude_tags = {"exclude_tags": array_of(Text)}  # the newest filter, so it comes last
        listing = filters | {"fill": Boolean, "rank_by": Text}

        prediction = {"rating": Double, "source": Text, "neighbors": Integer}
        recommendation = {"rank": Integer, "item_id": item, "score": Double, "source": Text}
        similar_item = {"rank": Integer, "item_id": item, "similarity": Double, "support": Integer}
        contribution = {"item_id": item, "contribution": Double, "kind": Text, "rating": Double, "weight": Double}

        self.predict = SqlFunction(schema, "predict", pair, {"predict": Double})
        self.predict_detail = SqlFunction(schema, "predict_detail", pair, prediction)
        self.predict_items = SqlFunction(
            schema,
            "predict_items",
            {"user_id": user, "item_ids": items},
            {"place": Integer, "item_id": item} | prediction,
        )
        self.recommend = SqlFunction(
            schema,
            "recommend",
            {"user_id": user} | listing | {"repeats": Text, "basket": items} | exclude_tags,
            recommendation,
        )
        self.recommend_for = SqlFunction(
            schema,
            "recommend_for",
            {"item_ids": items, "ratings": array_of(Double)} | listing | {"in_order": Boolean} | exclude_tags,
            recommendation,
        )
        self.bought_together = SqlFunction(
            schema, "bought_together", {"item_ids": items} | filters | {"fill": Boolean} | exclude_tags, recommendation
        )
        self.trending = SqlFunction(schema, "trending", filters | exclude_tags, recommendation)
        self.similar_items = SqlFunction(
            schema, "similar_items", {"item_id": item} | filters | exclude_tags, similar_item | {"source": Text}
        )
        self.audience = SqlFunction(
            schema, "audience", {"item_id": item, "n": Integer}, {"rank": Integer, "user_id": user, "score": Double}
        )
        self.find_items = SqlFunction(
            schema, "find_items", {"text": Text, "n": Integer}, {"item_id": item, "title": Text}
        )
        self.explain_prediction = SqlFunction(schema, "explain_prediction", pair, contribution)
        self.explain_recommendation = SqlFunction(
            schema, "explain_recommendation", pair | {"basket": items}, contribution
        )
        self.forget_user = SqlFunction(schema, "_forget_user", {"rater": user}, {"_forget_user": BigInteger})
