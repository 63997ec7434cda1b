-- The items that have one of the wanted tags and are offered, or NULL if there are more than `most`.
CREATE OR REPLACE FUNCTION {schema}._tagged(filters {schema}.list_filters, most bigint)
RETURNS {schema}.item_key[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET enable_bitmapscan = on
SET gin_fuzzy_search_limit = 0
AS $$
DECLARE
    tagged {schema}.item_key[] := ARRAY(
        SELECT i.item_id FROM {schema}._items() i
        WHERE i.tags::varchar(200)[] && filters.tags::varchar(200)[]  -- as the index has them
          AND {schema}._is_offered(i.available, i.tags, filters)
        LIMIT most + 1);
BEGIN
    RETURN CASE WHEN cardinality(tagged) <= most THEN tagged END;
END
$$;
