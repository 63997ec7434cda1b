"""In a web application: the caller's transactions, queries and event loop."""

import asyncio
import inspect

import pandas as pd
import pytest
import sqlalchemy
from sqlalchemy import exc, func, select, text, true
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, scoped_session, sessionmaker
from support import ids, taste_ratings

from itemcf_db import AsyncRecommender, ItemCFError, Recommender
from itemcf_db.async_recommender import AsyncClient
from itemcf_db.client import Client

CALLS = [
    *(("predict", 1, 2), ("predict_many", [(1, 2), (3, 4)]), ("explain_prediction", 1, 2), ("recommend", 1)),
    *(("recommend_many", [1, 2]), ("recommend_for", {1: 5, 2: None}), ("recommend_for", []), ("trending",)),
    *(("bought_together", [1]), ("similar_items", 1), ("audience", 1), ("find_items", "1"), ("clusters",), ("tags",)),
    ("explain_recommendation", 1, 2),
]


def url_for(url, driver):
    parsed = sqlalchemy.make_url(url).set(drivername=f"postgresql+{driver}")
    if driver == "pg8000":
        return parsed.set(query={"unix_sock": f"{parsed.query['host']}/.s.PGSQL.{parsed.query.get('port', 5432)}"})
    return parsed


@pytest.fixture(params=["psycopg", "psycopg2", "pg8000"])
def engine(request, url):
    made = sqlalchemy.create_engine(url_for(url, request.param))
    yield made
    made.dispose()


@pytest.fixture
def plain_engine(url):
    made = sqlalchemy.create_engine(url_for(url, "psycopg"))
    yield made
    made.dispose()


@pytest.fixture
def product(live, plain_engine):
    class Base(DeclarativeBase):
        metadata = sqlalchemy.MetaData(schema=live.schema)

    class Product(Base):
        __tablename__ = "products"
        id: Mapped[int] = mapped_column(primary_key=True)
        price: Mapped[int]

    Base.metadata.create_all(plain_engine)
    with Session(plain_engine) as session, session.begin():
        session.add_all(Product(id=number, price=number % 4) for number in range(1, 41))
    return Product


def written(sql):
    return sql("SELECT (SELECT count(*) FROM ratings WHERE user_id = 900), (SELECT count(*) FROM events)")[0]


def test_writes_count_inside_the_transaction_and_end_with_it(live, engine, sql):
    live.recommend(1)
    before = sql("TABLE ratings ORDER BY 1, 2"), sql("TABLE changes")
    with Session(engine) as session:
        joined = live.using(session)
        joined.rate(900, 3, 5)
        joined.record(900, 6, basket="a")
        assert joined.unrate(*taste_ratings()[0][:2]) and joined.forget_user(2) == 12
        assert joined.recommend(900)[0].source == "neighbors" and live.recommend(900)[0].source == "popular"
        session.rollback()
        assert (sql("TABLE ratings ORDER BY 1, 2"), sql("TABLE changes")) == before and written(sql) == (0, 0)
        joined.rate(900, 3, 5)
        session.commit()
    assert written(sql) == (1, 0)


def test_the_answers_are_the_same_and_the_connection_is_left_as_found(live, url, engine):
    state = text("SELECT array_agg(setting ORDER BY name), txid_current() FROM pg_settings WHERE name !~ '^plpgsql'")
    with engine.connect() as connection, Recommender(url.replace("/postgres?", "/unused?"), live.schema) as elsewhere:
        connection.execute(text("SET search_path = ''"))
        before = connection.execute(state).one()
        for method, *given in CALLS:
            assert getattr(elsewhere.using(connection), method)(*given) == getattr(live, method)(*given)
        assert connection.execute(state).one() == before
        with pytest.raises(exc.DBAPIError, match="does not exist"):
            connection.execute(text("RELEASE itemcf"))


def test_an_error_of_ours_leaves_the_transaction_usable(rec, engine, sql):
    with engine.begin() as connection:
        with pytest.raises(ItemCFError, match="no recommender"):
            rec.using(connection).recommend(1)
        rec.init(scale=(1, 5))
        rec.using(connection).rate(900, 1, 5)
        with pytest.raises(ItemCFError, match=r"^There is no model yet"):
            rec.using(connection).recommend(900)
        with pytest.raises(ItemCFError, match="not valid Unicode"):
            rec.using(connection).find_items("\ud800")
        connection.execution_options(yield_per=100)
        with pytest.raises(ItemCFError, match="outside the declared scale"):
            rec.using(connection).rate(900, 2, 50)
    assert written(sql) == (1, 0)


def test_a_serialisation_failure_reaches_the_callers_retry(live, plain_engine):
    user, item, _ = taste_ratings()[0]
    with plain_engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        live.using(connection).recommend(1)
        live.rate(user, item, 2.5)
        with pytest.raises(exc.OperationalError, match="serialize"):
            live.using(connection).rate(user, item, 3.5)
        with pytest.raises(exc.DataError):
            connection.execute(text("SELECT 1 / 0"))
        with pytest.raises(exc.InternalError, match="transaction is aborted"):
            live.using(connection).recommend(1)


def test_autocommit_scoped_sessions_and_what_is_refused(live, plain_engine, sql):
    with plain_engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        live.using(connection).rate(900, 1, 5)
    scoped = scoped_session(sessionmaker(plain_engine))
    assert written(sql) == (1, 0) and live.using(scoped).unrate(900, 1)
    scoped.remove()
    assert written(sql) == (1, 0)
    for given in (plain_engine, AsyncSession(), None):
        with pytest.raises(ItemCFError, match="Session or Connection"):
            live.using(given)


def test_a_sessions_pending_rows_are_flushed_first(live, product, plain_engine, sql):
    with Session(plain_engine) as session:
        session.add(product(id=99, price=1))
        with pytest.raises(ItemCFError):
            live.using(session).recommend(1, repeats="always")
        assert not session.new
        session.commit()
    assert sql("SELECT price FROM products WHERE id = 99") == [(1,)]


def test_one_orm_query_ranks_filters_and_pages(live, product, engine):
    cheap = select(product.id).where(product.price < 2)
    picks = live.sql.recommend(1, n=6, include=cheap, exclude={4})
    page = select(product).join(picks, picks.c.item_id == product.id).order_by(picks.c.rank).offset(3).limit(3)
    expected = live.recommend(1, 6, include=[number for number in range(1, 41) if number % 4 < 2], exclude=[4])
    with Session(engine) as session:
        assert [row.id for row in session.scalars(page)] == ids(expected[3:]) != []


def test_functions_take_columns_and_tables_are_tables(live, product, plain_engine):
    near, ours, theirs = live.sql.similar_items(product.id, 1), live.sql.recommend(1), live.sql.recommend(2)
    nearest = select(product.id, near.c.item_id).join(near, true()).where(product.id == 3)
    in_common = select(func.count()).select_from(ours.join(theirs, ours.c.item_id == theirs.c.item_id))
    with Session(plain_engine) as session:
        assert session.execute(nearest).all() == [(3, live.similar_items(3, 1)[0].item_id)]
        assert session.scalar(in_common) == len({*ids(live.recommend(1))} & {*ids(live.recommend(2))})
        assert (
            session.scalar(select(live.sql.predict(1, product.id)).where(product.id == 2)) == live.predict(1, 2).rating
        )
        session.execute(live.sql.ratings.insert().values(user_id=900, item_id=1))
        assert session.scalar(select(live.sql.ratings.c.rating).where(live.sql.ratings.c.user_id == 900)) == 1
        of_a_column = live.sql.recommend_for(
            [product.id], n=1, include=session.query(product.id).filter_by(price=0).correlate(None)
        )
        found = session.scalar(
            select(of_a_column.c.item_id).select_from(product).join(of_a_column, true()).where(product.id == 3)
        )
        assert found == live.recommend_for([3], 1, include=range(4, 41, 4))[0].item_id
        half_stars = live.sql.recommend_for([1, 2], [5, 4.5])
        assert session.scalars(select(half_stars.c.item_id)).all() == ids(live.recommend_for({1: 5, 2: 4.5}))
    with pytest.raises(ItemCFError, match="their ratings as another"):
        live.sql.recommend_for({1: 1})
    with pytest.raises(ItemCFError, match="takes each of these"):
        live.sql.recommend(1, tag="x")


def test_a_guest_gets_what_sql_gives(live, sql):
    assert ids(live.recommend(None)) == [item for (item,) in sql("SELECT item_id FROM recommend(NULL)")] != []
    assert live.recommend(None, basket=[3]) == live.recommend_for([3])


def test_a_frame_of_predictions_keeps_the_neighbours(live):
    frame = live.predict_many(pd.DataFrame({"user_id": [1, 999], "item_id": [2, 2]}))
    assert frame.neighbors.tolist() == [live.predict(1, 2).neighbors, 0] != [0, 0]


def test_every_method_of_the_client_can_be_awaited():
    methods = {name for name, value in vars(Client).items() if callable(value) and name[0] != "_"} - {"using"}
    assert {name for name, value in vars(AsyncClient).items() if inspect.iscoroutinefunction(value)} == methods


@pytest.mark.parametrize(("driver", "bound"), [(None, 10), ("psycopg", 3), ("asyncpg", 3)])
def test_200_calls_at_once_give_the_sync_answers_over_a_bounded_pool(live, role, sql, driver, bound):
    name, url = role(f"CONNECTION LIMIT {2 * bound}")  # a closed connection counts until its process has ended
    live.grant(name)
    calls = CALLS + [("recommend", user) for user in range(200 - len(CALLS))]

    async def ask():
        target = create_async_engine(url_for(url, driver), pool_size=bound) if driver else url
        async with AsyncRecommender(target, live.schema) as rec:
            found = await asyncio.gather(*(getattr(rec, method)(*given) for method, *given in calls))
            return found, sql("SELECT count(*) FROM pg_stat_activity WHERE usename = %s", name)[0][0]

    found, connections = asyncio.run(ask())
    assert found == [getattr(live, method)(*given) for method, *given in calls]
    assert connections == bound


@pytest.mark.parametrize("driver", ["psycopg", "asyncpg"])
def test_async_writes_commit_or_join(live, url, sql, driver):
    async def write():
        engine = create_async_engine(url_for(url, driver))
        async with AsyncRecommender(engine, live.schema) as rec, AsyncSession(engine) as session:
            await rec.using(session).rate(900, 1, 5)
            with pytest.raises(ItemCFError, match=r"^repeats must be"):
                await rec.using(session).recommend(900, repeats="always")
            assert await session.scalar(select(rec.sql.recommend(900, 1).c.source)) == "neighbors"
            await session.rollback()
            assert written(sql) == (0, 0)
            await rec.rate(900, 1, 5)
            await rec.record(900, 2)
            assert written(sql) == (1, 1)
            assert await rec.unrate(900, 1) and await rec.forget_user(900) == 0
        await engine.dispose()

    asyncio.run(write())
    assert written(sql) == (0, 0)


@pytest.mark.parametrize("driver", ["psycopg", "asyncpg"])
def test_a_cancelled_call_in_a_session_loses_no_later_commit(live, url, sql, driver):
    async def write():
        engine = create_async_engine(url_for(url, driver), pool_size=1)
        async with AsyncRecommender(engine, live.schema) as rec:
            async with AsyncSession(engine) as session:
                await session.connection()
                with pytest.raises(TimeoutError):
                    async with asyncio.timeout(0):
                        await rec.using(session).recommend(1)
            async with AsyncSession(engine) as session, session.begin():
                await session.execute(rec.sql.ratings.insert().values(user_id=900, item_id=1))
        await engine.dispose()

    asyncio.run(write())
    assert written(sql) == (1, 0)


@pytest.mark.parametrize("driver", ["psycopg", "asyncpg"])
def test_a_failing_call_does_not_undo_one_beside_it(live, url, sql, driver):
    async def write():
        engine = create_async_engine(url_for(url, driver))
        async with AsyncRecommender(engine, live.schema) as rec, AsyncSession(engine) as session, session.begin():
            await rec.using(session).trending()
            failing = [rec.using(session).recommend(1, repeats="always") for _ in range(3)]
            results = await asyncio.gather(rec.using(session).rate(900, 1, 5), *failing, return_exceptions=True)
        await engine.dispose()
        return results

    assert [type(result) for result in asyncio.run(write())] == [type(None), *[ItemCFError] * 3]
    assert written(sql) == (1, 0)


@pytest.mark.parametrize("driver", [None, "asyncpg"])
def test_async_outlives_lost_connections_and_cancelled_calls(live, role, sql, connect, driver):
    name, url = role()
    live.grant(name)
    blocker = connect(autocommit=False)

    async def ask():
        target = create_async_engine(url_for(url, driver), pool_size=1) if driver else url
        async with AsyncRecommender(target, live.schema) as rec:
            first = await rec.recommend(1)
            sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = %s", name)
            assert await rec.recommend(1) == first
            blocker.execute("LOCK model")
            with pytest.raises(TimeoutError):  # so the loop runs on while a call waits
                await asyncio.wait_for(rec.recommend(1), 0.2)
            blocker.rollback()
            assert await rec.recommend(1) == first

    asyncio.run(ask())


def test_async_says_what_is_wrong(rec, url, plain_engine):
    async def ask(target):
        async with AsyncRecommender(target, rec.schema) as other:
            await other.recommend(1)

    wrong = url.replace("/postgres?", "/nowhere?")
    cases = [(url, "no recommender"), (wrong, "Cannot connect"), (plain_engine, "async PostgreSQL engine")]
    for target, message in [*cases, (create_async_engine(url_for(wrong, "asyncpg")), "Cannot connect")]:
        with pytest.raises(ItemCFError, match=message):
            asyncio.run(ask(target))
