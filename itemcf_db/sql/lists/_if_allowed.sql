-- Filters on the id: one row, with the item's boost, if it passes. As a join, its sets are hashed once per query.
CREATE OR REPLACE FUNCTION {schema}._if_allowed(item {schema}.item_key, filters {schema}.list_filters)
RETURNS TABLE (boost float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT CASE WHEN filters.is_boosted THEN coalesce((SELECT i.boost FROM {schema}.items i WHERE i.item_id = item), 1)
                ELSE 1 END
    WHERE item NOT IN (SELECT unnest(filters.exclude))
      AND (filters.include IS NULL OR item IN (SELECT unnest(filters.include)))
$$;
