CREATE OR REPLACE FUNCTION {schema}.explain_recommendation(user_id {schema}.user_key, item_id {schema}.item_key)
RETURNS SETOF {schema}.contribution
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 50000 ROWS 20
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    model {schema}.model := {schema}._model();
    liked record := {schema}._liked(model, user_id, NULL, NULL);
    term {schema}.contribution;
    score float8 := 0;
BEGIN
    FOR term IN
        SELECT t.item_id, t.preference * t.weight, 'neighbor',
               (SELECT r.rating FROM {schema}.ratings r
                WHERE r.user_id = explain_recommendation.user_id AND r.item_id = t.item_id),
               t.weight::float8
        FROM {schema}._score_terms(liked.item_ids, liked.preferences, model.score_budget) t
        WHERE t.neighbor_id = explain_recommendation.item_id
        ORDER BY 2 DESC, 1
    LOOP
        score := score + term.contribution;
        RETURN NEXT term;
    END LOOP;
    -- Such an item can only be listed as popular, with a score of 0.
    IF score < 0 THEN
        RETURN NEXT (NULL, -score, 'clipping', NULL, NULL)::{schema}.contribution;
    END IF;
END
$$;

COMMENT ON FUNCTION {schema}.explain_recommendation IS 'Contributions that add up to the item''s score in recommend().';
