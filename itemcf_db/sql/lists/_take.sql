-- The first n candidates whose clusters have room, with their ranks.
CREATE OR REPLACE FUNCTION {schema}._take(candidates {schema}.recommendation[], filters {schema}.list_filters)
RETURNS {schema}.recommendation[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
BEGIN
    IF filters.max_per_cluster IS NOT NULL THEN
        candidates := ARRAY(
            SELECT {schema}._candidate(item_id, score, source)
            FROM (SELECT one.*, row_number() OVER (PARTITION BY c.cluster_id ORDER BY one.ordinality) AS in_cluster
                  FROM unnest(candidates) WITH ORDINALITY one, {schema}._cluster(one.item_id) c) placed
            WHERE in_cluster <= filters.max_per_cluster ORDER BY ordinality);
    END IF;
    RETURN ARRAY(
        SELECT (ordinality, item_id, score, source)::{schema}.recommendation
        FROM unnest(candidates[:filters.n]) WITH ORDINALITY);
END
$$;
