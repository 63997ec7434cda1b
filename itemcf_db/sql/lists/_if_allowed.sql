-- Filters on the id: one row if the item passes, else none. As a join, its sets are hashed once per query.
CREATE OR REPLACE FUNCTION {schema}._if_allowed(item {schema}.item_key, filters {schema}.list_filters)
RETURNS TABLE (allowed boolean)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT true
    WHERE item NOT IN (SELECT unnest(filters.exclude))
      AND (filters.include IS NULL OR item IN (SELECT unnest(filters.include)))
$$;
