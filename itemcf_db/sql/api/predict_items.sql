CREATE OR REPLACE FUNCTION {schema}.predict_items(user_id {schema}.user_key, item_ids {schema}.item_key[])
RETURNS TABLE (place int, item_id {schema}.item_key, rating float8, source text, neighbors int)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 100000 ROWS 20
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    model {schema}.model := {schema}._model(needs_ratings => true);
    terms record := {schema}._user_terms(model, user_id);
BEGIN
    RETURN QUERY
    SELECT target.place::int, target.id, p.rating, p.source, p.neighbors
    FROM unnest(item_ids) WITH ORDINALITY target(id, place)
    LEFT JOIN {schema}._prediction(model, user_id, NULL, NULL, terms.baseline, terms.center, target.id) p
           ON target.id IS NOT NULL;
END
$$;

COMMENT ON FUNCTION {schema}.predict_items IS
    'predict_detail for one user and many items. Faster, since it reads the user''s ratings once.';
