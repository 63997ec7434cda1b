-- Whether a row of the catalogue is available, and its tags pass the filters.
CREATE OR REPLACE FUNCTION {schema}._is_offered(item {schema}.items, filters {schema}.list_filters)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT item.available AND (filters.tags IS NULL OR item.tags && filters.tags)
       AND (item.tags && filters.exclude_tags) IS NOT TRUE
$$;
