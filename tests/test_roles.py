"""A role gets what `grant` gave it, and nothing else."""

from types import SimpleNamespace

import psycopg
import pytest
from support import answers, taste_ratings

from itemcf_db import ItemCFError, Recommender

HELD = """
SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'v', 'S')
    AND relname <> 'orders' AND has_table_privilege(%(role)s, oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER')
UNION ALL
SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND prosecdef
    AND has_function_privilege(%(role)s, oid, 'EXECUTE')"""


@pytest.fixture
def team(rec, sql, role):
    """An owner who is no superuser, a reader, a writer and a stranger."""
    roles = {job: role() for job in ("owner", "reader", "writer", "stranger")}
    sql(f'CREATE SCHEMA {rec.schema} AUTHORIZATION "{roles["owner"][0]}"')
    team = SimpleNamespace(roles=roles, **{job: Recommender(url, rec.schema) for job, (_, url) in roles.items()})
    team.owner.load(taste_ratings())
    team.owner.grant(roles["reader"][0], read=True)
    team.owner.grant(roles["writer"][0], write=True)
    team.owner.build()
    yield team
    for job in roles:
        getattr(team, job).close()


def test_an_ordinary_owner_can_load_in_bulk_and_evaluate(rec, sql, role):
    owner, url = role()
    sql(f'CREATE SCHEMA {rec.schema} AUTHORIZATION "{owner}"')
    with Recommender(url, rec.schema) as mine:
        assert mine.load(taste_ratings(5000)).written == 60_000
        assert mine.evaluate(max_users=20).rmse > 0


def test_granted_roles_get_the_owners_answers(team):
    assert answers(team.reader) == answers(team.writer) == answers(team.owner)


def test_a_writer_can_change_ratings_and_items(team):
    team.writer.rate(1, 500, 5)
    assert (team.writer.load([(2, 500, 5)]).written, team.writer.load_items([(500, "New")]).written) == (1, 1)
    assert team.writer.forget_user(3) == 12


def test_everything_else_is_refused(team):
    for refused in (
        lambda: team.reader.rate(1, 1, 1),
        lambda: team.reader.forget_user(1),
        lambda: team.writer.build(),
        lambda: team.writer.worker(),
        lambda: team.writer.drop(),
        lambda: team.writer.init(scale=(1, 5)),
        lambda: team.writer.grant(team.roles["stranger"][0]),
        lambda: team.stranger.predict(1, 2),
        lambda: team.stranger.status(),
    ):
        with pytest.raises(ItemCFError, match=r"permission denied|owner"):
            refused()


def test_a_restore_without_privileges_lets_no_reader_delete(team, rec, sql):
    reader = team.roles["reader"][0]
    sql(f"GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA {rec.schema} TO PUBLIC")  # as after pg_restore -x
    with pytest.raises(ItemCFError, match="permission denied"):
        team.reader.forget_user(1)
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        sql(f'SET ROLE "{reader}"; SELECT _forget_user(1)')
    team.owner.grant(reader, read=True)
    opened = """SELECT proname FROM pg_proc WHERE pronamespace = current_schema::regnamespace AND prosecdef
                AND has_function_privilege(%s, oid, 'EXECUTE')"""
    assert sql(opened, reader) == []
    assert team.writer.forget_user(1) == 12


def test_a_function_of_the_owners_may_forget_for_a_reader(team, sql):
    sql("CREATE FUNCTION leave() RETURNS bigint LANGUAGE sql SECURITY DEFINER RETURN _forget_user(1)")
    sql(f'SET ROLE "{team.roles["reader"][0]}"')
    assert sql("SELECT leave()") == [(12,)]


def test_an_owner_follows_another_roles_table(team, rec, sql):
    (owner, _), (app, app_url) = team.roles["owner"], team.roles["stranger"]
    orders = f"public.{rec.schema}_orders"
    sql(f'CREATE TABLE {orders} (u int, i int, r int DEFAULT 4); ALTER TABLE {orders} OWNER TO "{app}"')
    sql(f'GRANT SELECT, TRIGGER ON {orders} TO "{owner}"')
    rec.unfollow()  # by the superuser, who must not come to own a function that runs with its owner's rights
    team.owner.follow(orders, user="u", item="i", rating="r")
    with psycopg.connect(app_url) as application:
        application.execute(f"INSERT INTO {orders} VALUES (9000, 1)")
    assert team.owner.refresh().users == 61
    team.owner.drop()
    assert sql("SELECT count(*) FROM pg_trigger WHERE tgrelid = %s::regclass", orders) == [(0,)]


def test_default_privileges_open_nothing(new_database, role):
    (url, connection), (anon, _) = new_database(), role()
    for kind in ("TABLES", "SEQUENCES", "FUNCTIONS"):
        connection.execute(f'ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON {kind} TO "{anon}"')
    connection.execute("CREATE TABLE orders (u int, i int, r int DEFAULT 4)")
    with Recommender(url, "public") as rec:
        rec.load(taste_ratings())
        rec.follow("orders", user="u", item="i")
        rec.build()
    assert connection.execute(HELD, {"role": anon}).fetchall() == []
    assert connection.execute("SELECT has_table_privilege(%s, 'orders', 'DELETE')", [anon]).fetchone() == (True,)


def test_grants_outlast_a_change_of_id_types(rec, role):
    writer, writer_url = role()
    rec.load_items([(1, "One")])
    rec.grant(writer, write=True)
    rec.load([(f"u{user}", item, rating) for user, item, rating in taste_ratings()])
    rec.build()
    with Recommender(writer_url, rec.schema) as theirs:
        assert theirs.recommend("u1") == rec.recommend("u1")
        assert theirs.forget_user("u1") == 12
