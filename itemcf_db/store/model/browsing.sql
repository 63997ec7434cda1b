-- name: name
-- A long one is cut after a whole word.
regexp_replace(left(coalesce((SELECT title FROM {schema}.items i WHERE i.item_id = {id}), {id}::text), 91),
               '^(?=.{{91}})(.{{40,89}})\s.*$|^(.{{90}}).$', '\1\2...');

-- name: leading_items
SELECT left(s.item_id::text, 90), {name}, s.ratings, c.cluster_id,
       (SELECT coalesce(json_agg(json_build_array({neighbor_name}, left(n.item_id::text, 90),
                                                  round(n.similarity::numeric, 3), n.support)), '[]')
        FROM {schema}.similar_items(s.item_id, $2::int) n),
       coalesce(w.neighbor_ids::text[], ARRAY[]::text[]), coalesce(w.weights, ARRAY[]::real[])
FROM (SELECT * FROM {schema}.item_stats ORDER BY ratings DESC, item_id LIMIT $1) s
JOIN {schema}.item_clusters c USING (item_id) LEFT JOIN {schema}.weight_lists w USING (item_id)
ORDER BY s.ratings DESC, s.item_id;

-- name: clusters
SELECT cluster_id, named.name, size, ARRAY(SELECT {name} FROM unnest(leaders) leader(item_id))
FROM (SELECT cluster_id, count(*) AS size, (array_agg(item_id ORDER BY ratings DESC, item_id))[:$2::int] AS leaders
      FROM {schema}.item_clusters JOIN {schema}.item_stats USING (item_id)
      GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $1) largest
JOIN {schema}.clusters named USING (cluster_id)
ORDER BY size DESC, cluster_id;

-- name: trending
SELECT {name}, t.score FROM {schema}.trending($1::int) t ORDER BY t.rank;

-- name: rating_values
SELECT min(value), count(*)
FROM {schema}.ratings, {schema}.model, {schema}._on_scale(model, rating) value
GROUP BY floor(40 * (value - low) / nullif(high - low, 0)) ORDER BY 1;

-- name: by_powers_of_two
SELECT 2 ^ floor(log(2, ratings))::float8, count(*) FROM {schema}.{stats} WHERE ratings > 0 GROUP BY 1 ORDER BY 1;

-- name: typical_user
SELECT user_id FROM {schema}.user_stats ORDER BY ratings, user_id
OFFSET (SELECT count(*) / 2 FROM {schema}.user_stats) LIMIT 1;

-- name: favourites
SELECT r.item_id, {name}, r.rating FROM {schema}.ratings r WHERE user_id = $1 ORDER BY rating DESC, item_id LIMIT $2;
