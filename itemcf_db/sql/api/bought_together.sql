CREATE OR REPLACE FUNCTION {schema}.bought_together(
    item_ids {schema}.item_key[], n int DEFAULT 10,
    include {schema}.item_key[] DEFAULT NULL, exclude {schema}.item_key[] DEFAULT NULL, tags text[] DEFAULT NULL,
    max_per_cluster int DEFAULT NULL, fill boolean DEFAULT true, exclude_tags text[] DEFAULT NULL
)
RETURNS SETOF {schema}.recommendation
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10000 ROWS 10
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_mergejoin = off
SET max_parallel_workers_per_gather = 0
SET jit = off
AS $$
DECLARE
    model {schema}.model := {schema}._model();
    filters {schema}.list_filters :=
        {schema}._filters(n, include, exclude || item_ids, tags, exclude_tags, max_per_cluster);
    candidates {schema}.recommendation[];
    picks {schema}.recommendation[];
BEGIN
    IF NOT EXISTS (SELECT FROM {schema}.basket_lists list WHERE list.item_id = ANY (item_ids)) THEN
        RETURN QUERY SELECT * FROM {schema}._recommend(NULL, item_ids, NULL, false, filters, fill, 'relevance', 'never');
        RETURN;
    END IF;
    candidates := ARRAY(
        SELECT {schema}._candidate(best.id, best.score, 'baskets')
        FROM (SELECT sums.id, boost * sums.total AS score
              FROM (SELECT companion.id, sum(companion.similarity::float8) AS total
                    FROM {schema}.basket_lists list, unnest(list.neighbor_ids, list.similarities) companion(id, similarity)
                    WHERE list.item_id = ANY (item_ids) GROUP BY companion.id OFFSET 0) sums,
                   {schema}._boost(sums.id, filters)
              ORDER BY score DESC, sums.id OFFSET 0) best,
             {schema}._if_allowed(best.id, filters)
        ORDER BY best.score DESC, best.id LIMIT filters.depth);
    picks := {schema}._take(candidates, filters);
    model.trend_weight := 0;
    IF fill IS NOT FALSE AND {schema}._needs_fill(model, picks, filters) THEN
        picks := {schema}._fill(model, picks, ARRAY[]::{schema}.item_key[], filters);
    END IF;
    RETURN QUERY SELECT * FROM unnest(picks);
END
$$;

COMMENT ON FUNCTION {schema}.bought_together IS
    'What is often in one basket with these items. For items that were in no basket, it is recommend_for().';
