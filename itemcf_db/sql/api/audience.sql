CREATE OR REPLACE FUNCTION {schema}.audience(item_id {schema}.item_key, n int DEFAULT 10)
RETURNS TABLE (rank int, user_id {schema}.user_key, score float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1000000 ROWS 10
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    target ALIAS FOR item_id;
    model {schema}.model := {schema}._model();
    boost float8 := coalesce((SELECT i.boost FROM {schema}._items() i WHERE i.item_id = target), 1);
    candidate record;
    profile {schema}.profile;
    personal float8;
    users {schema}.user_key[] := '{{}}';
    personals float8[] := '{{}}';
    bar float8 := 0;
BEGIN
    PERFORM {schema}._check_count('n', n, 0);
    -- One join bounds every user's score. The rest is worked out user by user, until no bound reaches the nth score.
    FOR candidate IN
        SELECT * FROM {schema}._audience_bounds(model, target) b WHERE n > 0 AND b.taste + b.next > 0
        ORDER BY b.taste + b.next DESC
    LOOP
        EXIT WHEN (candidate.taste + candidate.next) * (1 + 1e-6) < bar;
        profile := NULL;
        personal := candidate.taste;
        IF candidate.is_rough THEN
            profile := {schema}._profile(model, candidate.rater, NULL, false, 'never');
            CONTINUE WHEN target = ANY (profile.barred);
            CONTINUE WHEN profile.rater IS NULL AND (SELECT is_open IS NOT TRUE FROM {schema}._is_open(
                candidate.rater, target, ARRAY(SELECT * FROM {schema}._open_kinds(model))));
            personal := 0;
        ELSIF candidate.next > 0 THEN
            profile.recent := {schema}._recent(model, candidate.rater, NULL, false);
        END IF;
        SELECT personal + coalesce(sum(t.strength * t.weight), 0) INTO personal
        FROM {schema}._score_terms(profile, model.score_budget) t WHERE t.neighbor_id = target;
        CONTINUE WHEN (personal > 0 AND personal >= bar) IS NOT TRUE;
        users := array_append(users, candidate.rater);
        personals := array_append(personals, personal);
        -- For a long list the bar is raised only now and then, since that takes a sort.
        IF cardinality(users) >= n AND cardinality(users) % (n / 20 + 1) = 0 THEN
            bar := (SELECT one FROM unnest(personals) one ORDER BY one DESC OFFSET n - 1 LIMIT 1);
        END IF;
    END LOOP;
    RETURN QUERY
    SELECT (row_number() OVER (ORDER BY best.personal DESC, best.rater))::int, best.rater, boost * whole.score
    FROM (SELECT * FROM unnest(users, personals) scored(rater, personal) ORDER BY 2 DESC, 1 LIMIT n) best,
         {schema}._whole_score(model, target, best.personal) whole
    ORDER BY 1;
END
$$;

COMMENT ON FUNCTION {schema}.audience IS
    'The n users for whom recommend() scores this item highest, leaving out those who have it.';
