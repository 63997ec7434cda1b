CREATE OR REPLACE FUNCTION {schema}.explain_recommendation(
    user_id {schema}.user_key, item_id {schema}.item_key, basket {schema}.item_key[] DEFAULT NULL
)
RETURNS SETOF {schema}.contribution
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 50000 ROWS 20
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    model {schema}.model := {schema}._model();
    held {schema}.basket := {schema}._as_basket(model, basket, NULL);
    profile {schema}.profile := {schema}._profile(model, user_id, held, false, repeats => 'allow');
    target ALIAS FOR item_id;
    term {schema}.contribution;
    personal float8 := 0;
    lift float8;
    trend float8;
    boost float8 := (SELECT i.boost FROM {schema}._items() i WHERE i.item_id = target);
    score float8;
BEGIN
    FOR term IN
        SELECT t.item_id, t.strength * t.weight, t.kind,
               (SELECT r.rating FROM {schema}.ratings r
                WHERE r.user_id = explain_recommendation.user_id AND r.item_id = t.item_id),
               t.weight::float8
        FROM {schema}._score_terms(profile, model.score_budget) t
        WHERE t.neighbor_id = target
        ORDER BY 2 DESC, 1
    LOOP
        personal := personal + term.contribution;
        RETURN NEXT term;
    END LOOP;

    SELECT {schema}._lift(model, s.trend, s.popularity), {schema}._trend_score(model, s.trend) INTO lift, trend
    FROM {schema}.item_stats s WHERE s.item_id = target;
    IF personal < 0 THEN  -- such an item can only be listed as popular
        RETURN NEXT (NULL, -personal, 'clipping', NULL, NULL)::{schema}.contribution;
    ELSIF personal > 0 AND lift <> 1 THEN
        RETURN NEXT (NULL, (lift - 1) * personal, 'lift', NULL, lift)::{schema}.contribution;
    END IF;
    score := greatest(personal, 0) * coalesce(lift, 1);
    IF trend > 0 AND (personal > 0 OR target <> ALL ({schema}._shunned(model, user_id, held))) THEN
        RETURN NEXT (NULL, trend, 'trend', NULL, NULL)::{schema}.contribution;
        score := score + trend;
    END IF;
    IF boost <> 1 AND score > 0 THEN
        RETURN NEXT (NULL, (boost - 1) * score, 'boost', NULL, boost)::{schema}.contribution;
    END IF;
END
$$;

COMMENT ON FUNCTION {schema}.explain_recommendation IS 'Contributions that add up to the item''s score in recommend().';
