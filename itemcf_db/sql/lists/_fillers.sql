-- The rated items that pass the filters on ids and on the catalogue.
CREATE OR REPLACE FUNCTION {schema}._fillers(filters {schema}.list_filters)
RETURNS TABLE (item_id {schema}.item_key, trend float8, popularity float8, cluster_id int)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT s.item_id, s.trend, s.popularity, s.in_cluster
    FROM {schema}.item_stats s, {schema}._if_allowed(s.item_id, filters), {schema}._is_listed(s.item_id, filters) listed
    WHERE listed.passes
$$;
