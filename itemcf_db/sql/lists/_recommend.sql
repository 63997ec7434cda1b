-- A list: the best candidates that pass the filters, and then the fill.
CREATE OR REPLACE FUNCTION {schema}._recommend(
    rater {schema}.user_key, item_ids {schema}.item_key[], ratings float8[], in_order boolean,
    filters {schema}.list_filters, fill boolean, rank_by text, repeats text
)
RETURNS SETOF {schema}.recommendation
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 50000 ROWS 10
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_mergejoin = off
SET max_parallel_workers_per_gather = 0
SET jit = off
AS $$
DECLARE
    model {schema}.model := {schema}._model(needs_ratings => rank_by = 'rating');
    basket {schema}.basket := {schema}._as_basket(model, item_ids, ratings);
    profile {schema}.profile := {schema}._profile(model, rater, basket, in_order, repeats);
    own {schema}.item_key[] := (profile.again).item_ids;
    depth int := filters.depth;
    tried int;
    candidates {schema}.recommendation[];
    picks {schema}.recommendation[];
BEGIN
    IF rank_by IS NULL OR rank_by NOT IN ('relevance', 'rating') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('rank_by must be relevance or rating, not %L.', rank_by);
    END IF;
    filters.exclude := filters.exclude || array_remove(item_ids, NULL) || profile.barred;
    IF profile.rater IS DISTINCT FROM rater THEN  -- abridged
        filters.open_to := rater;
        filters.open_kinds := ARRAY(SELECT * FROM {schema}._open_kinds(model));
    END IF;
    IF repeats = 'only' THEN
        filters.include := ARRAY(SELECT unnest(own) INTERSECT SELECT unnest(coalesce(filters.include, own)));
    END IF;
    -- Where clusters may be full, a few times n are usually enough. Only if not are all scored.
    FOREACH tried IN ARRAY CASE WHEN depth IS NULL THEN ARRAY[4 * least(filters.n, 100000000), NULL]
                                ELSE ARRAY[depth] END LOOP
        candidates := CASE rank_by WHEN 'relevance' THEN {schema}._candidates(model, profile, filters, tried)
                                   ELSE {schema}._best_rated(model, rater, basket, filters, tried, fill) END;
        picks := {schema}._take(candidates, filters);
        EXIT WHEN cardinality(picks) = filters.n;
    END LOOP;

    IF rank_by = 'relevance' AND (fill IS NOT FALSE OR repeats = 'only') AND {schema}._needs_fill(model, picks, filters) THEN
        picks := {schema}._fill(model, picks, {schema}._shunned(model, profile.rater, profile.basket), filters);
    END IF;
    RETURN QUERY
    SELECT p.rank, p.item_id, p.score, CASE WHEN p.item_id = ANY (own) THEN 'again' ELSE p.source END FROM unnest(picks) p;
END
$$;
