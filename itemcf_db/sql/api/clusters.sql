CREATE OR REPLACE VIEW {schema}.clusters AS
SELECT sized.cluster_id, coalesce(own.name, fitted.name, 'Cluster ' || sized.cluster_id) AS name, sized.items
FROM {schema}.cluster_sizes sized
LEFT JOIN {schema}.cluster_names fitted USING (cluster_id) LEFT JOIN {schema}.own_cluster_names own USING (cluster_id);

COMMENT ON VIEW {schema}.clusters IS
    'Each cluster, named from its tags or titles. A name that you set with UPDATE lasts; set NULL to undo it.';
