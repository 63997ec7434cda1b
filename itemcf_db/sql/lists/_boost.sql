-- What an item's score is multiplied by. It costs a look-up, but only while some item has a boost.
CREATE OR REPLACE FUNCTION {schema}._boost(item {schema}.item_key, filters {schema}.list_filters)
RETURNS TABLE (boost float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT CASE WHEN (SELECT filters.is_boosted)
                THEN coalesce((SELECT i.boost FROM {schema}._items() i WHERE i.item_id = item AND i.boost <> 1), 1) ELSE 1 END
$$;
