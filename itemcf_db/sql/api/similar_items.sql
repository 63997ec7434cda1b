CREATE OR REPLACE FUNCTION {schema}.similar_items(item_id {schema}.item_key, n int DEFAULT 10)
RETURNS SETOF {schema}.similar_item
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 2000 ROWS 10
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
BEGIN
    PERFORM {schema}._model(), {schema}._check_count('n', n, 0);
    RETURN QUERY
    SELECT neighbor.place::int, neighbor.id, neighbor.similarity::float8, neighbor.support
    FROM {schema}.similarity_lists list,
         unnest(list.neighbor_ids[:n], list.similarities[:n], list.supports[:n])
             WITH ORDINALITY neighbor(id, similarity, support, place)
    WHERE list.item_id = similar_items.item_id
    ORDER BY neighbor.place;
END
$$;

COMMENT ON FUNCTION {schema}.similar_items IS 'The n items most similar to this one, best first.';
