-- name: delete_some
DELETE FROM {schema}.{table} WHERE {id} = ANY ($1::{schema}.{key}[]);

-- name: item_key_oid
SELECT pg_typeof(NULL::{schema}.item_key)::oid;

-- name: match_clusters
DELETE FROM {schema}.item_clusters c
WHERE cluster_id IS DISTINCT FROM (SELECT in_cluster FROM {schema}.item_stats s WHERE s.item_id = c.item_id);
INSERT INTO {schema}.item_clusters
SELECT item_id, in_cluster FROM {schema}.item_stats EXCEPT TABLE {schema}.item_clusters ORDER BY 1;

-- name: size_clusters
DELETE FROM {schema}.cluster_sizes;
INSERT INTO {schema}.cluster_sizes SELECT cluster_id, count(*) FROM {schema}.item_clusters GROUP BY cluster_id;

-- name: abridge
INSERT INTO {schema}.long_histories
SELECT rater, kept.* FROM {schema}.model, unnest($1::{schema}.user_key[]) rater, {schema}._abridgement(model, rater) kept;
