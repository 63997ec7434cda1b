-- Filters on the catalogue: whether the item is available and has the right tags. It costs a look-up.
CREATE OR REPLACE FUNCTION {schema}._is_listed(item {schema}.item_key, filters {schema}.list_filters)
RETURNS TABLE (passes boolean)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT NOT filters.reads_items OR coalesce(
        (SELECT i.available AND (filters.tags IS NULL OR i.tags && filters.tags) AND (i.tags && filters.exclude_tags) IS NOT TRUE
         FROM {schema}.items i WHERE i.item_id = item),
        filters.tags IS NULL)
$$;
