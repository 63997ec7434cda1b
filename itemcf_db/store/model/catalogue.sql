-- name: texts
SELECT {packs}
FROM (SELECT item_id, left(coalesce(title, ''), 500) AS title, array_to_string(tags, chr(31)) AS tags, available
      FROM {schema}.items WHERE title <> '' OR cardinality(tags) > 0) described;

-- name: owners
SELECT {packs} FROM {schema}.content_lists;

-- name: clusters
SELECT {packs} FROM {schema}.item_clusters;

-- name: named_clusters
SELECT cluster_id FROM {schema}.own_cluster_names;
