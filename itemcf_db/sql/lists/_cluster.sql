-- An item that nobody has rated goes with the most similar one that somebody has.
CREATE OR REPLACE FUNCTION {schema}._cluster(item {schema}.item_key)
RETURNS TABLE (cluster_id int)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT coalesce(
        (SELECT c.cluster_id FROM {schema}.item_clusters c WHERE c.item_id = item),
        (SELECT c.cluster_id
         FROM {schema}.content_lists list, unnest(list.neighbor_ids, list.similarities) near(id, similarity)
         JOIN {schema}.item_clusters c ON c.item_id = near.id
         WHERE list.item_id = item ORDER BY near.similarity DESC, near.id LIMIT 1))
$$;
