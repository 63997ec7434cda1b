-- name: items
SELECT {packs} FROM (SELECT *, in_cluster AS cluster_id FROM {schema}.item_stats) stats;

-- name: lists
SELECT {packs}
FROM (SELECT item_id, unnest(neighbor_ids) AS neighbor_id, {unnested}
      FROM {schema}.{table}
      WHERE item_id IN (SELECT unnest($1::{schema}.item_key[]))
         OR (SELECT true FROM (SELECT unnest(neighbor_ids) AS id) named
             WHERE named.id::{id_type} = ANY ($2::{id_type}[]) LIMIT 1)) pairs;

-- name: digests
SELECT {packs} FROM {schema}.{table};

-- name: ratings_by
SELECT coalesce(sum(ratings), 0) FROM {schema}.user_stats WHERE user_id = ANY ($1::{schema}.user_key[]);

-- name: extremes
SELECT {packs} FROM {schema}.user_stats;

-- name: items_with_neighbors
SELECT greatest((SELECT count(*) FROM {schema}.similarity_lists), (SELECT count(*) FROM {schema}.weight_lists),
                (SELECT count(*) FROM {schema}.basket_lists));
