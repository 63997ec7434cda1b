"""The statements that serve requests run on any SQLAlchemy connection."""

import asyncio
from dataclasses import astuple

import sqlalchemy
from sqlalchemy.ext.asyncio import create_async_engine

from itemcf_db.functions import Functions
from itemcf_db.statements.answers import Answers
from itemcf_db.statements.writes import Writes
from itemcf_db.tables import Tables


def test_an_async_connection_gives_the_same_answers(live, url):
    tables, functions = Tables(live.schema), Functions(live.schema)
    answers, writes = Answers(tables, functions), Writes(tables, functions)

    async def ask():
        engine = create_async_engine(sqlalchemy.make_url(url).set(drivername="postgresql+psycopg"))
        async with engine.begin() as connection:
            await connection.execute(writes.rate, {"user": 1, "item": 2, "value": 5, "time": None})
            prediction = await connection.execute(answers.predict, {"user_id": 1, "item_id": 3})
            picks = await connection.execute(answers.titled(functions.recommend, ("user_id",)), {"user_id": 1})
        await engine.dispose()
        return prediction.one(), picks.all()

    assert asyncio.run(ask()) == (astuple(live.predict(1, 3)), list(map(astuple, live.recommend(1))))
