-- Checks the filters that every list takes, and works out what they will cost.
CREATE OR REPLACE FUNCTION {schema}._filters(
    n int, include {schema}.item_key[], exclude {schema}.item_key[], tags text[], exclude_tags text[], max_per_cluster int
)
RETURNS {schema}.list_filters
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    is_boosted boolean := EXISTS (SELECT FROM {schema}._items() i WHERE i.boost <> 1);
    reads_items boolean := tags IS NOT NULL OR exclude_tags IS NOT NULL
        OR EXISTS (SELECT FROM {schema}._items() i WHERE NOT i.available);
    depth int := {schema}._check_count('n', n, 0);
    filters {schema}.list_filters;
BEGIN
    IF max_per_cluster IS NOT NULL THEN
        PERFORM {schema}._check_count('max_per_cluster', max_per_cluster, 1);
    END IF;
    filters := (n, include, array_remove(exclude, NULL), tags, exclude_tags, max_per_cluster, is_boosted, reads_items,
                CASE WHEN max_per_cluster IS NULL THEN depth END, NULL::{schema}.user_key, NULL::text[]);
    IF tags IS NOT NULL AND include IS NULL THEN
        filters.include := {schema}._few_tagged(filters);
    END IF;
    RETURN filters;
END
$$;
