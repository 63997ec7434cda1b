-- Whether a row of the catalogue is available, and its tags pass the filters.
CREATE OR REPLACE FUNCTION {schema}._is_offered(available boolean, tags text[], filters {schema}.list_filters)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT available AND (filters.tags IS NULL OR tags && filters.tags) AND (tags && filters.exclude_tags) IS NOT TRUE
$$;
