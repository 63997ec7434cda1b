"""The bounded views of a model that the report and the demo show."""

from itemcf_db.store.database import Database, Row

NAME = "left(coalesce((SELECT title FROM itemcf.items i WHERE i.item_id = {0}), {0}::text), 90)"


def leading_items(database: Database, count: int, neighbors: int) -> list[Row]:
    """The most rated items: id, name, ratings, cluster, neighbours, and the ids and values of their weights."""
    return database.fetch(
        f"""SELECT left(s.item_id::text, 90), {NAME.format("s.item_id")}, s.ratings, c.cluster_id,
                   (SELECT coalesce(json_agg(json_build_array({NAME.format("n.item_id")}, left(n.item_id::text, 90),
                                                              round(n.similarity::numeric, 3), n.support)), '[]')
                    FROM itemcf.similar_items(s.item_id, $2::int) n),
                   coalesce(w.neighbor_ids::text[], '{{}}'), coalesce(w.weights, '{{}}')
            FROM (SELECT * FROM itemcf.item_stats ORDER BY ratings DESC, item_id LIMIT $1) s
            JOIN itemcf.item_clusters c USING (item_id) LEFT JOIN itemcf.weight_lists w USING (item_id)
            ORDER BY s.ratings DESC, s.item_id""",
        count,
        neighbors,
    )


def clusters(database: Database, count: int, titles: int) -> list[Row]:
    """The largest clusters: id, size, and the names of their most rated items."""
    return database.fetch(
        f"""SELECT cluster_id, size, ARRAY(SELECT {NAME.format("id")} FROM unnest(leaders) id)
            FROM (SELECT cluster_id, count(*) AS size,
                         (array_agg(item_id ORDER BY ratings DESC, item_id))[:$2::int] AS leaders
                  FROM itemcf.item_clusters JOIN itemcf.item_stats USING (item_id)
                  GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $1) largest
            ORDER BY size DESC, cluster_id""",
        count,
        titles,
    )


def histograms(database: Database) -> dict[str, list[Row]]:
    """Value and count: of ratings, and of ratings per user and per item, by powers of two."""
    doubling = """SELECT 2 ^ floor(log(2, ratings))::float8, count(*) FROM itemcf.{}_stats
                  WHERE ratings > 0 GROUP BY 1 ORDER BY 1"""
    values = """SELECT min(rating), count(*) FROM itemcf.ratings, itemcf.model
                GROUP BY floor(40 * (rating - low) / nullif(high - low, 0)) ORDER BY 1 LIMIT 100"""
    return {
        "Rating values": database.fetch(values),
        "Ratings per user": database.fetch(doubling.format("user")),
        "Ratings per item": database.fetch(doubling.format("item")),
    }


def typical_user(database: Database) -> Row:
    """The id of a user whose history is of middling length."""
    return database.fetch(
        """SELECT user_id FROM itemcf.user_stats ORDER BY ratings, user_id
           OFFSET (SELECT count(*) / 2 FROM itemcf.user_stats) LIMIT 1"""
    )[0]


def favourites(database: Database, user_id: object, count: int) -> list[Row]:
    return database.fetch(
        f"""SELECT r.item_id, {NAME.format("r.item_id")}, r.rating FROM itemcf.ratings r
            WHERE user_id = $1 ORDER BY rating DESC, item_id LIMIT $2""",
        user_id,
        count,
    )
