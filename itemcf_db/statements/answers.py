"""Questions to the SQL functions, as statements that any SQLAlchemy connection, sync or async, can run.

No score is worked out in Python. Each statement is built once, and takes its values by name.
"""

from functools import cached_property
from typing import Any

from sqlalchemy import (
    Executable,
    Grouping,
    Integer,
    ScalarSelect,
    bindparam,
    cast,
    column,
    exists,
    func,
    or_,
    select,
    text,
    true,
)
from sqlalchemy.sql.selectable import NamedFromClause

from itemcf_db.functions import Functions, SqlFunction
from itemcf_db.tables import Tables, array_of


class Answers:
    def __init__(self, tables: Tables, functions: Functions) -> None:
        self._tables = tables
        self._functions = functions
        self._built: dict[tuple[Any, ...], Executable] = {}

    @cached_property
    def id_types(self) -> Executable:
        """A row of user_key or item_key and its type, for each that exists. It cannot fail."""
        return text(
            """SELECT typname::text, typbasetype::regtype::text FROM pg_catalog.pg_type
               JOIN pg_catalog.pg_namespace n ON n.oid = typnamespace
               WHERE nspname = :schema AND typname IN ('user_key', 'item_key')"""
        ).bindparams(schema=self._tables.metadata.schema)

    @cached_property
    def recommenders(self) -> Executable:
        """The schemas that hold one, and that this role may use."""
        return text(
            """SELECT nspname::text FROM pg_catalog.pg_type JOIN pg_catalog.pg_namespace n ON n.oid = typnamespace
               WHERE typname = 'item_key' AND nspname !~ '^pg_' AND has_schema_privilege(n.oid, 'USAGE') ORDER BY 1"""
        )

    @cached_property
    def has_user(self) -> Executable:
        tables = self._tables.ratings, self._tables.events
        return select(or_(*(exists().where(table.c.user_id == bindparam("user_id")) for table in tables)))

    @cached_property
    def predict(self) -> Executable:
        return select(_call(self._functions.predict_detail, ("user_id", "item_id")))

    @cached_property
    def predict_many(self) -> Executable:
        """Takes the arrays user_ids, item_ids and places. Gives each place with its prediction, in any order."""
        pairs = _unnested("pairs", user_id=self._tables.user_key, item_id=self._tables.item_key, place=Integer)
        asked = (
            select(
                pairs.c.user_id,
                func.array_agg(pairs.c.item_id).label("item_ids"),
                func.array_agg(pairs.c.place).label("places"),
            )
            .group_by(pairs.c.user_id)
            .subquery("asked")
        )
        found = self._functions.predict_items(user_id=asked.c.user_id, item_ids=asked.c.item_ids)
        answer = asked.c.places[found.c.place], found.c.rating, found.c.source, found.c.neighbors
        return select(*answer).select_from(asked.join(found, true()))

    @cached_property
    def audience(self) -> Executable:
        return select(_call(self._functions.audience, ("item_id", "n")))

    @cached_property
    def find_items(self) -> Executable:
        return select(_call(self._functions.find_items, ("text", "n")))

    @cached_property
    def clusters(self) -> Executable:
        return select(self._tables.clusters).order_by(self._tables.clusters.c.cluster_id)

    @cached_property
    def tags(self) -> Executable:
        """Each tag and its number of items, the commonest first."""
        tags = select(func.unnest(self._tables.items.c.tags).label("tag")).subquery()
        return (
            select(tags.c.tag, func.count())
            .where(tags.c.tag.is_not(None))
            .group_by(tags.c.tag)
            .order_by(func.count().desc(), tags.c.tag)
        )

    def titled(self, function: SqlFunction, arguments: tuple[str, ...]) -> Executable:
        """The function's rows, each with its item's title."""
        key = function.name, *arguments
        if key not in self._built:
            found = _call(function, arguments)
            # Revision 0001 has no source for a similar item, and a client may be newer than its schema.
            columns = list(found.c)[:-1] if function is self._functions.similar_items else found.c
            self._built[key] = select(*columns, self._title(found))
        return self._built[key]

    def lists_of_users(self, arguments: tuple[str, ...]) -> Executable:
        """Gives a user id, and then a row as from `titled`.

        It takes the arrays user_ids, firsts and lasts. Those places of the array `sent` are left out for that user.
        """
        key = "lists of users", *arguments
        if key not in self._built:
            users = _unnested("users", user_id=self._tables.user_key, first=Integer, last=Integer)
            items = array_of(self._tables.item_key)
            exclude = Grouping(cast(bindparam("sent"), items))[users.c.first : users.c.last]
            if "exclude" in arguments:
                exclude = exclude.concat(cast(bindparam("exclude"), items))
            others = tuple(name for name in arguments if name != "exclude")
            found = _call(self._functions.recommend, others, user_id=users.c.user_id, exclude=exclude)
            self._built[key] = select(users.c.user_id, found, self._title(found)).select_from(users.join(found, true()))
        return self._built[key]

    def _title(self, rows: NamedFromClause) -> ScalarSelect[Any]:
        items = self._tables.items
        return select(items.c.title).where(items.c.item_id == rows.c.item_id).scalar_subquery()


def _unnested(name: str, **types: Any) -> NamedFromClause:
    """A table whose each column comes as an array, under the column's name with an s."""
    arrays = [cast(bindparam(f"{key}s"), array_of(kind)) for key, kind in types.items()]
    return func.unnest(*arrays).table_valued(*(column(key, kind) for key, kind in types.items())).render_derived(name)


def _call(function: SqlFunction, arguments: tuple[str, ...], **others: Any) -> NamedFromClause:
    return function(**others, **{name: bindparam(name) for name in arguments})
