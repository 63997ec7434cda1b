CREATE OR REPLACE FUNCTION {schema}.similar_items(
    item_id {schema}.item_key, n int DEFAULT 10,
    include {schema}.item_key[] DEFAULT NULL, exclude {schema}.item_key[] DEFAULT NULL, tags text[] DEFAULT NULL,
    max_per_cluster int DEFAULT NULL, exclude_tags text[] DEFAULT NULL
)
RETURNS SETOF {schema}.similar_item
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 2000 ROWS 10
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_mergejoin = off
SET max_parallel_workers_per_gather = 0
SET jit = off
AS $$
DECLARE
    target ALIAS FOR item_id;
    model {schema}.model := {schema}._model();
    filters {schema}.list_filters := {schema}._filters(n, include, exclude, tags, exclude_tags, max_per_cluster);
    raters int := coalesce((SELECT s.ratings FROM {schema}.item_stats s WHERE s.item_id = target), 0);
    near {schema}.similar_item[];
    candidates {schema}.recommendation[];
BEGIN
    -- Content gives way as the item gains ratings. An item that is near in both ways counts by the nearer.
    near := ARRAY(
        SELECT DISTINCT ON (both_ways.id) (NULL, both_ways.*)::{schema}.similar_item
        FROM (SELECT unnest(list.neighbor_ids) AS id, unnest(list.similarities)::float8 AS similarity,
                     unnest(list.supports) AS support, 'neighbors' AS source
              FROM {schema}.similarity_lists list WHERE list.item_id = target
              UNION ALL
              SELECT unnest(list.neighbor_ids), unnest(list.similarities) * (5::float8 / (5 + raters)) ^ 2, 0, 'content'
              FROM {schema}.content_lists list WHERE list.item_id = target) both_ways
        ORDER BY both_ways.id, both_ways.similarity DESC);
    candidates := ARRAY(
        SELECT {schema}._candidate(best.item_id, best.similarity, best.source)
        FROM (SELECT one.*, boost * one.similarity AS score FROM unnest(near) one, {schema}._boost(one.item_id, filters)
              ORDER BY score DESC, one.item_id OFFSET 0) best,
             {schema}._if_allowed(best.item_id, filters)
        ORDER BY best.score DESC, best.item_id LIMIT filters.depth);
    RETURN QUERY
    SELECT pick.rank, one.item_id, one.similarity, one.support, one.source
    FROM unnest({schema}._take(candidates, filters)) pick JOIN unnest(near) one ON one.item_id = pick.item_id
    ORDER BY pick.rank;
END
$$;

COMMENT ON FUNCTION {schema}.similar_items IS
    'The n items most similar to this one, best first: by their ratings or, while it has few, by titles and tags.';
