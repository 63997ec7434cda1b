CREATE OR REPLACE FUNCTION {schema}.explain_prediction(user_id {schema}.user_key, item_id {schema}.item_key)
RETURNS SETOF {schema}.contribution
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10000 ROWS 20
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    model {schema}.model := {schema}._model(needs_ratings => true);
    terms record := {schema}._user_terms(model, user_id);
    target ALIAS FOR item_id;
    answer record;
BEGIN
    SELECT * INTO answer FROM {schema}._prediction(model, user_id, NULL, NULL, terms.baseline, terms.center, target);
    IF answer.neighbors = 0 OR model.estimator = 'offset' THEN
        RETURN NEXT (NULL, answer.origin, 'baseline', NULL, NULL)::{schema}.contribution;
    END IF;
    RETURN QUERY
    SELECT v.item_id, v.similarity * v.vote / answer.total_weight, 'neighbor', v.rating, v.similarity
    FROM {schema}._votes(model, user_id, NULL, NULL, target, terms.center) v
    ORDER BY abs(v.similarity * v.vote) DESC, v.item_id;
    IF answer.rating <> answer.unclipped THEN
        RETURN NEXT (NULL, answer.rating - answer.unclipped, 'clipping', NULL, NULL)::{schema}.contribution;
    END IF;
END
$$;

COMMENT ON FUNCTION {schema}.explain_prediction IS
    'Contributions that add up to predict(). weight is the neighbour''s similarity.';
