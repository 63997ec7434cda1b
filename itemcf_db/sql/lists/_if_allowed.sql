-- Filters on the id: one row if it passes. As a join, its sets are hashed once per query.
CREATE OR REPLACE FUNCTION {schema}._if_allowed(item {schema}.item_key, filters {schema}.list_filters)
RETURNS TABLE (allowed boolean)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT true FROM {schema}._is_open(filters.open_to, item, filters.open_kinds) own
    WHERE item NOT IN (SELECT unnest(filters.exclude))
      AND (filters.include IS NULL OR item IN (SELECT unnest(filters.include)))
      AND (filters.open_to IS NULL OR own.is_open)
$$;
