-- Checks the filters, and says how many candidates a sort must find: n, or all (NULL) where _take may turn some down.
CREATE OR REPLACE FUNCTION {schema}._depth(filters {schema}.list_filters)
RETURNS int
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    n int := {schema}._check_count('n', filters.n, 0);
BEGIN
    IF filters.max_per_cluster IS NOT NULL THEN
        PERFORM {schema}._check_count('max_per_cluster', filters.max_per_cluster, 1);
        RETURN NULL;
    ELSIF filters.tags IS NOT NULL OR EXISTS (SELECT FROM {schema}.items i WHERE NOT i.available) THEN
        RETURN NULL;
    END IF;
    RETURN n;
END
$$;
