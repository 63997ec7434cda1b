-- The n items of highest trend that pass the filters, read in the order of an index, which knows no boosts.
CREATE OR REPLACE FUNCTION {schema}._leaders(model {schema}.model, filters {schema}.list_filters)
RETURNS {schema}.recommendation[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    candidates {schema}.recommendation[] := ARRAY(
        SELECT {schema}._candidate(s.item_id, {schema}._trend_score(model, s.trend), 'popular')
        FROM {schema}.item_stats s, {schema}._if_allowed(s.item_id, filters)
        ORDER BY s.trend DESC, s.popularity DESC, s.item_id LIMIT coalesce(filters.depth, 4::bigint * filters.n));
    picks {schema}.recommendation[] := {schema}._take(candidates, filters);
BEGIN
    IF cardinality(picks) = filters.n OR cardinality(candidates) < 4::bigint * filters.n THEN
        RETURN picks;
    END IF;
    -- The clusters that still have room may be far down, so each is asked for its own best.
    -- One that lacks a tag would be read to its end, so all but a common tag's items are listed instead.
    IF filters.tags IS NOT NULL THEN
        filters.include := {schema}._tagged(filters, (SELECT sum(items)::bigint / 20 FROM {schema}.cluster_sizes));
    END IF;
    IF filters.include IS NOT NULL THEN
        RETURN {schema}._popular_included(model, filters);
    END IF;
    candidates := ARRAY(
        SELECT {schema}._candidate(best.item_id, {schema}._trend_score(model, best.trend), 'popular')
        FROM {schema}._cluster_ids() one,
             LATERAL (SELECT s.* FROM {schema}.item_stats s, {schema}._if_allowed(s.item_id, filters)
                      WHERE s.in_cluster = one.id
                      ORDER BY s.trend DESC, s.popularity DESC, s.item_id LIMIT filters.max_per_cluster) best
        ORDER BY best.trend DESC, best.popularity DESC, best.item_id);
    RETURN {schema}._take(candidates, filters);
END
$$;
