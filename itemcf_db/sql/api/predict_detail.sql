CREATE OR REPLACE FUNCTION {schema}.predict_detail(user_id {schema}.user_key, item_id {schema}.item_key)
RETURNS {schema}.prediction
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10000
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    model {schema}.model := {schema}._model(needs_ratings => true);
    terms record := {schema}._user_terms(model, user_id);
    answer {schema}.prediction;
BEGIN
    SELECT p.rating, p.source, p.neighbors INTO answer
    FROM {schema}._prediction(model, user_id, NULL, NULL, terms.baseline, terms.center, item_id) p;
    RETURN answer;
END
$$;

COMMENT ON FUNCTION {schema}.predict_detail IS
    'A predicted rating, its source (neighbors or baseline) and the number of neighbours that voted.';
