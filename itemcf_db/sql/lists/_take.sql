-- The first n candidates whose clusters have room, with their ranks.
CREATE OR REPLACE FUNCTION {schema}._take(candidates {schema}.recommendation[], filters {schema}.list_filters)
RETURNS {schema}.recommendation[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    pick {schema}.recommendation;
    taken {schema}.recommendation[] := ARRAY[]::{schema}.recommendation[];
    taken_clusters int[];
    cluster int;
BEGIN
    FOREACH pick IN ARRAY candidates LOOP
        EXIT WHEN cardinality(taken) = filters.n;
        IF filters.max_per_cluster IS NOT NULL THEN
            SELECT c.cluster_id INTO cluster FROM {schema}._cluster(pick.item_id) c;
            CONTINUE WHEN cardinality(array_positions(taken_clusters, cluster)) >= filters.max_per_cluster;
            taken_clusters := array_append(taken_clusters, cluster);
        END IF;
        pick.rank := cardinality(taken) + 1;
        taken := array_append(taken, pick);
    END LOOP;
    RETURN taken;
END
$$;
