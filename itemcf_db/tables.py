"""One schema's tables and views, as SQLAlchemy objects. The migrations make them, and a test holds the two alike."""

from typing import Any

from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    Integer,
    MetaData,
    Numeric,
    String,
    Table,
    Text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import TypeCompiler
from sqlalchemy.types import UserDefinedType

VERSION_TABLE = "itemcf_version"
EVENT_COLUMNS = ("user_id", "item_id", "kind", "amount", "happened_at", "basket_id")
TIME = DateTime(timezone=True)


class OwnType(UserDefinedType[Any]):
    """A type in our schema, such as the domain `item_key`. Its values pass through as they are."""

    cache_ok = True

    def __init__(self, schema: str, name: str) -> None:
        self.schema = schema
        self.name = name


@compiles(OwnType)
def _qualified_name(own: OwnType, compiler: TypeCompiler, **_: Any) -> str:
    return f"{compiler.dialect.identifier_preparer.quote_identifier(own.schema)}.{own.name}"


def array_of(element: Any) -> ARRAY[Any]:
    return ARRAY(element, dimensions=1)


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _serial(name: str) -> Column[Any]:
    return Column(name, BigInteger, primary_key=True)


def _required(**kinds: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _optional(**kinds: Any) -> list[Column[Any]]:
    return [Column(name, kind) for name, kind in kinds.items()]


def _only_row() -> Column[Any]:
    return Column("only_row", Boolean, primary_key=True, server_default="true")


class Tables:
    """`\\d+` in psql explains each table and the columns that need it."""

    def __init__(self, schema: str) -> None:
        self.metadata = MetaData(schema=schema)
        self.user_key = user = OwnType(schema, "user_key")
        self.item_key = item = OwnType(schema, "item_key")

        def table(name: str, *columns: Column[Any]) -> Table:
            return Table(name, self.metadata, *columns)

        def lists(name: str, *values: Column[Any]) -> Table:
            neighbors, digest = _required(neighbor_ids=array_of(item), digest=BigInteger)
            return table(name, _key("item_id", item), neighbors, *values, digest)

        # What users write
        self.ratings = table(
            "ratings", _key("user_id", user), _key("item_id", item), *_required(rating=Double), Column("rated_at", TIME)
        )
        self.items = table(
            "items",
            _key("item_id", item),
            Column("title", Text),
            *_required(tags=array_of(Text), available=Boolean, boost=Double),
        )

        self.events = table(
            "events",
            Column("user_id", user),
            *_required(item_id=item, kind=Text, amount=Double),
            *_optional(happened_at=TIME, basket_id=Text),
        )
        self.event_kinds = table(
            "event_kinds", _key("kind", Text), *_optional(weight=Double, uses_up=Boolean), *_required(is_return=Boolean)
        )
        self.own_cluster_names = table("own_cluster_names", _key("cluster_id", Integer), *_required(name=Text))
        self.clusters = table("clusters", *_optional(cluster_id=Integer, name=Text, items=BigInteger))

        # The model
        self.model = table(
            "model",
            _only_row(),
            *_required(feedback=Text, centering=Text, estimator=Text, damping=Double, score_budget=Integer),
            *_required(global_mean=Double, low=Double, high=Double, preference_low=Double, preference_high=Double),
            *_required(history_power=Double, next_weight=Double, lift_weight=Double, trend_weight=Double),
            *_required(trend_total=Double, trend_per_like=Double, trend_of_new_like=Double),
            *_required(drift=BigInteger, requested=JSONB),
            *_required(has_purchases=Boolean, content_weight=Double, again_weight=Double, again_half_life=Double),
            *_optional(neighbors=Integer, longest_history=Integer, typical_count=Double, unrated=Double),
        )
        self.item_stats = table(
            "item_stats",
            _key("item_id", item),
            *_required(ratings=Integer, popularity=Double, bias=Double, center=Double, norm=Double, residual=Double),
            *_required(trend=Double, next_floor=Double, reorders=Double, baskets=Integer, basket_floor=Double),
            *_required(similarity_floor=Double, weight_floor=Double, provisional=Boolean, deferred=Integer),
            *_required(in_cluster=Integer, digest=BigInteger),
        )
        self.user_stats = table(
            "user_stats",
            _key("user_id", user),
            *_required(ratings=Integer, mean=Double, bias=Double, off_scale=Integer, digest=BigInteger),
            *_optional(lowest=Double, highest=Double),
        )
        self.item_clusters = table("item_clusters", _key("item_id", item), *_required(cluster_id=Integer))
        self.similarity_lists = lists(
            "similarity_lists",
            *_required(similarities=array_of(REAL), supports=array_of(Integer)),
            *_optional(intercepts=array_of(REAL), slopes=array_of(REAL)),
        )
        self.weight_lists = lists("weight_lists", *_required(weights=array_of(REAL)))
        self.next_lists = lists("next_lists", *_required(weights=array_of(REAL)))
        self.basket_lists = lists("basket_lists", *_required(similarities=array_of(REAL), supports=array_of(Integer)))
        self.content_lists = lists("content_lists", *_required(weights=array_of(REAL), similarities=array_of(REAL)))
        self.reverse_lists = lists("reverse_lists")
        self.cluster_sizes = table("cluster_sizes", _key("cluster_id", Integer), *_required(items=BigInteger))
        self.cluster_names = table("cluster_names", _key("cluster_id", Integer), *_required(name=Text))
        self.clock = table(
            "clock",
            _only_row(),
            *_required(ends=array_of(BigInteger), weights=array_of(Double), half_life=Double, now=Double),
        )
        self.standouts = table(
            "standouts",
            _only_row(),
            *_required(item_ids=array_of(item), trends=array_of(Double), popularities=array_of(Double)),
            *_required(lift_bound=Double, trend_bound=Double),
        )
        self.long_histories = table(
            "long_histories",
            _key("user_id", user),
            *_required(item_ids=array_of(item), ratings=array_of(Double), times=array_of(TIME)),
        )
        self.fitted = (
            self.similarity_lists,
            self.weight_lists,
            self.next_lists,
            self.basket_lists,
            self.content_lists,
            self.reverse_lists,
            self.cluster_sizes,
            self.cluster_names,
            self.item_stats,
            self.item_clusters,
            self.user_stats,
            self.long_histories,
        )
        """The tables that a build replaces."""

        # Views of the lists, with one row per pair
        self.item_similarities = table(
            "item_similarities", *_optional(item_id=item, neighbor_id=item, similarity=REAL, support=Integer)
        )
        self.item_companions = table(
            "item_companions", *_optional(item_id=item, neighbor_id=item, similarity=REAL, support=Integer)
        )
        self.item_content = table(
            "item_content", *_optional(item_id=item, neighbor_id=item, similarity=REAL, weight=REAL)
        )
        self.item_weights = table("item_weights", *_optional(item_id=item, neighbor_id=item, weight=REAL))
        self.item_successors = table("item_successors", *_optional(item_id=item, neighbor_id=item, weight=REAL))

        # What waits for a refresh, and how the runs went
        self.changes = table(
            "changes",
            _serial("change_id"),
            *_optional(user_id=user, item_id=item, old_rating=Double, old_rated_at=TIME),
            *_required(ratings=BigInteger, changed_at=TIME),
        )
        self.uncounted = table("uncounted", Column("user_id", user), *_required(item_id=item, kind=Text))
        self.builds = table(
            "builds",
            _serial("build_id"),
            *_required(kind=Text, finished_at=TIME, settings=JSONB, seconds=JSONB),
            *_required(ratings=BigInteger, users=BigInteger, items=BigInteger),
            *_required(changes=BigInteger, recomputed_items=BigInteger),
            *_optional(reason=Text, blend=JSONB, requested=JSONB(none_as_null=True)),
        )
        self.last_failure = table("last_failure", _only_row(), *_required(failed_at=TIME, message=Text))
        self.heartbeat = table("heartbeat", _only_row(), *_required(seen_at=TIME))

        # Following
        self.followed = table(
            "followed",
            _key("what", Text),
            *_optional(
                relation=Text, relation_oid=BigInteger, query=Text, kind=Text, dates=Text, guest=Text, problem=Text
            ),
            *_required(search_path=Text, columns=JSONB, unusable=BigInteger, compare_seconds=Double),
            *_optional(compared_at=TIME, recent_since=TIME),
            *_required(recent_rows=BigInteger, misfits=BigInteger),
        )
        self.followed_owners = table(
            "followed_owners",
            *_optional(user_id=user, basket_id=Text, source_hash=Numeric, stored_hash=Numeric),
            *_optional(item_ids=array_of(item), event_keys=array_of(BigInteger)),
        )
        self.follow_queue = table(
            "follow_queue",
            *_optional(user_id=user, basket_id=Text, item_id=item, event_key=BigInteger, rows=BigInteger),
            *_required(unusable=BigInteger, is_applied=Boolean, wants_all=Boolean),
        )
        self.followed_items = table("followed_items", _key("item_id", item), *_required(has_left=Boolean))
        self.forgotten = table("forgotten", _key("user_hash", BigInteger))

        # The schema itself
        self.setup = table(
            "setup",
            _only_row(),
            *_optional(low=Double, high=Double, counts_events=Boolean),
            *_required(guessed=Boolean),
        )
        self.version = table(VERSION_TABLE, _key("version_num", String))
