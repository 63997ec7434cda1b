"""A refresh takes in any write to a small shop, where items and users come and go entirely."""

import random

import pytest

WRITES = [
    "INSERT INTO events (user_id, item_id, basket_id) VALUES ({user}, {item}, 'b{n}'), ({user}, {other}, 'b{n}')",
    "INSERT INTO events (item_id, basket_id) VALUES ({item}, 'g{n}'), ({other}, 'g{n}')",
    "INSERT INTO events (user_id, item_id, kind) VALUES ({user}, {item}, '{kind}')",
    "INSERT INTO events (user_id, item_id, happened_at) VALUES ({user}, {item}, NULL)",
    "DELETE FROM events WHERE item_id = {item}",
    "DELETE FROM events WHERE user_id = {user}",
    "DELETE FROM events WHERE user_id IS NULL",
    "UPDATE events SET item_id = {other} WHERE item_id = {item}",
    "UPDATE events SET user_id = {user} WHERE user_id IS NULL AND item_id = {item}",
    "UPDATE events SET amount = -amount WHERE item_id = {item}",
    "INSERT INTO items VALUES ({item}, 'Lamp {kind}') ON CONFLICT (item_id) DO UPDATE SET title = excluded.title",
    "DELETE FROM items WHERE item_id = {item}",
]
IN_USE = "SELECT item_id FROM events UNION SELECT item_id FROM items"


@pytest.mark.parametrize("seed", range(2))
def test_nothing_that_is_gone_stays_listed(rec, sql, seed):
    draw = random.Random(seed)
    rec.load([{"user": n // 3, "item": draw.randrange(12), "order_id": n // 3, "time": 10**9 + n} for n in range(45)])
    rec.build(refresh_share=0)
    for n in range(30):
        values = {"user": draw.randrange(18), "item": draw.randrange(14), "other": draw.randrange(14), "n": n}
        sql(draw.choice(WRITES).format(kind=draw.choice(["view", "return", "dislike"]), **values))
        rec.refresh(auto_build=False)
        listed = [*rec.trending(20), *rec.recommend(values["user"], 20), *rec.bought_together([values["other"]], 20)]
        assert {row.item_id for row in listed} <= {item for (item,) in sql(IN_USE)}
