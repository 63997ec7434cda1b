-- The items with any of these tags, or NULL if n of them are sooner found among the popular items.
CREATE OR REPLACE FUNCTION {schema}._few_tagged(wanted text[], n int)
RETURNS {schema}.item_key[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = on
SET jit = off
SET gin_fuzzy_search_limit = 0
AS $$
DECLARE
    sampled CONSTANT int := 50;
    hits int := (
        SELECT count(*) FROM (SELECT item_id FROM {schema}.item_stats ORDER BY trend DESC LIMIT sampled) popular
        WHERE (SELECT i.tags && wanted FROM {schema}.items i WHERE i.item_id = popular.item_id));
    walk bigint := n::bigint * sampled / (hits + 0.1);  -- about how many popular items would be read
    tagged {schema}.item_key[];
BEGIN
    IF 5 * hits > sampled THEN
        RETURN NULL;
    END IF;
    tagged := ARRAY(  -- as the index has them
        SELECT i.item_id FROM {schema}.items i WHERE i.tags::varchar(200)[] && wanted::varchar(200)[] LIMIT walk + 1);
    RETURN CASE WHEN cardinality(tagged) <= walk THEN tagged END;
END
$$;
