-- Every cluster, by hopping through an index.
CREATE OR REPLACE FUNCTION {schema}._cluster_ids()
RETURNS TABLE (id int)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    WITH RECURSIVE hop(id) AS (
        SELECT min(s.in_cluster) FROM {schema}.item_stats s
        UNION ALL
        SELECT (SELECT min(s.in_cluster) FROM {schema}.item_stats s WHERE s.in_cluster > hop.id) FROM hop WHERE hop.id IS NOT NULL
    )
    SELECT id FROM hop WHERE id IS NOT NULL
$$;
