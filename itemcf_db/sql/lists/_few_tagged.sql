-- The offered items with a wanted tag, or NULL if n of them are sooner found among the popular items.
CREATE OR REPLACE FUNCTION {schema}._few_tagged(filters {schema}.list_filters)
RETURNS {schema}.item_key[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    sampled CONSTANT int := 50;
    hits int := (
        SELECT count(*) FROM (SELECT item_id FROM {schema}.item_stats ORDER BY trend DESC LIMIT sampled) popular
        WHERE (SELECT {schema}._is_offered(i.available, i.tags, filters)
               FROM {schema}._items() i WHERE i.item_id = popular.item_id));
    walk bigint := filters.n::bigint * sampled / (hits + 0.1);  -- about how many popular items would be read
BEGIN
    RETURN CASE WHEN 5 * hits <= sampled THEN {schema}._tagged(filters, walk) END;
END
$$;
