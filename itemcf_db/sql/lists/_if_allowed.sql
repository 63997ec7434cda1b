-- One row if the item passes the filters. As a join, its sets are hashed once per query.
-- The catalogue's filters cost a look-up, so candidates should come to it best first, under a LIMIT.
CREATE OR REPLACE FUNCTION {schema}._if_allowed(item {schema}.item_key, filters {schema}.list_filters)
RETURNS TABLE (allowed boolean)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT true FROM {schema}._is_open(filters.open_to, item, filters.open_kinds) own
    WHERE item NOT IN (SELECT unnest(filters.exclude))
      AND (filters.include IS NULL OR item IN (SELECT unnest(filters.include)))
      AND (filters.open_to IS NULL OR own.is_open)
      AND (NOT filters.reads_items OR coalesce(
          (SELECT {schema}._is_offered(i.available, i.tags, filters) FROM {schema}._items() i WHERE i.item_id = item),
          filters.tags IS NULL))
$$;
