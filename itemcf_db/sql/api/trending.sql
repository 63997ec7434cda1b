CREATE OR REPLACE FUNCTION {schema}.trending(
    n int DEFAULT 10,
    include {schema}.item_key[] DEFAULT NULL, exclude {schema}.item_key[] DEFAULT NULL, tags text[] DEFAULT NULL,
    max_per_cluster int DEFAULT NULL, exclude_tags text[] DEFAULT NULL
)
RETURNS SETOF {schema}.recommendation
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 5000 ROWS 10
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
    filters {schema}.list_filters := {schema}._filters(n, include, exclude, tags, exclude_tags, max_per_cluster);
BEGIN
    model.trend_weight := 1;
    RETURN QUERY SELECT * FROM unnest({schema}._popular(model, filters, NULL, among_shunned => false));
END
$$;

COMMENT ON FUNCTION {schema}.trending IS 'What is popular now. The score is the item''s share of the recent likes.';
