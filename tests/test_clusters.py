"""Clusters keep their ids, their members and their names."""

import psycopg
import pytest
from support import taste_ratings

from itemcf_db import Recommender

GENRES = ("Western", "Horror", "Romance")
RATINGS = [row for row in taste_ratings(users=200, items=90) if row[2] > 3]


@pytest.fixture
def films(rec):
    rec.load(RATINGS)
    rec.load_items((item, f"Film {item} (1999)", f"Drama|{GENRES[item % 3]}") for item in range(1, 91))
    rec.build(clusters=3)
    return rec


def members(sql):
    return dict(sql("TABLE item_clusters"))


@pytest.mark.parametrize("settings", [{}, {"clusters": 3, "seed": 5}, {"clusters": 3, "cluster_space": "ratings"}])
def test_ids_last_when_the_sizes_or_the_settings_change(films, sql, settings):
    before = members(sql)
    smallest = min(films.clusters(), key=lambda cluster: (cluster.items, -cluster.cluster_id)).cluster_id
    item = next(item for item, cluster in before.items() if cluster == smallest)
    sql(
        "INSERT INTO ratings SELECT user_id, 1000 + n, 5 FROM ratings, generate_series(1, 10) n WHERE item_id = %s",
        item,
    )
    films.build(**settings)
    after = members(sql)
    assert (
        sum(after[item] == cluster for item, cluster in before.items())
        >= (0.6 if "cluster_space" in settings else 1) * 90
    )


def test_many_small_clusters_hold_as_users_and_clusters_are_added(rec, sql):
    rec.load(taste_ratings(users=199, items=300, each=30))
    assert rec.build(cluster_sample=200).settings["clusters"] == 9
    before = members(sql)
    rec.build()
    assert members(sql) == before
    rec.load([(user, item, 5) for user in (0, 500) for item in range(1, 11)])
    assert rec.build().settings["clusters"] == 10
    assert len(before.items() & members(sql).items()) >= 0.85 * len(before)


def test_names_come_from_what_sets_a_cluster_apart(films, sql):
    for cluster in films.clusters():
        (item,) = sql("SELECT min(item_id) FROM item_clusters WHERE cluster_id = %s", cluster.cluster_id)[0]
        assert cluster.name.startswith(GENRES[item % 3]) and cluster.items == 30
    sql("UPDATE items SET tags = '{}', title = (ARRAY['Red lamp', 'Tin kettle', 'Soft rug'])[1 + item_id % 3] || ' 20'")
    films.refresh(auto_build=False)
    assert {frozenset(cluster.name.split(", ")) for cluster in films.clusters()} == {
        frozenset(words) for words in (("Red", "Lamp"), ("Tin", "Kettle"), ("Soft", "Rug"))
    }


def test_a_name_that_a_writer_sets_survives_builds(films, sql, role):
    writer, writer_url = role()
    films.grant(writer, write=True)
    given = films.clusters()[1].name
    with psycopg.connect(writer_url) as connection:
        connection.execute(f"UPDATE {films.schema}.clusters SET name = 'Date night' WHERE cluster_id = 1")
    films.build(clusters=3, seed=9)
    with Recommender(writer_url, films.schema) as theirs:
        assert theirs.clusters()[1].name == "Date night"
    sql("UPDATE clusters SET name = NULL")
    assert films.clusters()[1].name == given
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="Only the name"):
        sql("UPDATE clusters SET cluster_id = 7")


def test_with_no_items_a_cluster_goes_by_its_number(live):
    assert [cluster.name for cluster in live.clusters()][:2] == ["Cluster 0", "Cluster 1"]
