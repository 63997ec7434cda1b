-- The n items that are most popular now and pass the filters: among the shunned, or else among the rest.
CREATE OR REPLACE FUNCTION {schema}._popular(
    model {schema}.model, filters {schema}.list_filters, shunned {schema}.item_key[], among_shunned boolean
)
RETURNS {schema}.recommendation[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    boosted {schema}.item_key[];
    plain {schema}.list_filters := filters;
    candidates {schema}.recommendation[];
    picks {schema}.recommendation[];
BEGIN
    IF among_shunned THEN
        model.trend_weight := 0;
        filters.include := coalesce(filters.include, shunned);
    END IF;
    -- The index has the order of the items with no boost. Those that win there then meet the others.
    IF filters.include IS NULL THEN
        boosted := ARRAY(SELECT i.item_id FROM {schema}.items i WHERE i.boost <> 1);
        plain.exclude := filters.exclude || boosted || shunned;
        candidates := ARRAY(
            SELECT {schema}._candidate(s.item_id, {schema}._trend_score(model, s.trend), 'popular')
            FROM {schema}.item_stats s, {schema}._if_allowed(s.item_id, plain)
            ORDER BY s.trend DESC, s.popularity DESC, s.item_id
            LIMIT CASE WHEN filters.max_per_cluster IS NULL THEN filters.n ELSE 4::bigint * filters.n END);
        picks := {schema}._take(candidates, filters);
        IF filters.max_per_cluster IS NOT NULL AND cardinality(picks) < filters.n THEN
            -- The clusters that still have room may be far down, so each is asked for its own best.
            candidates := ARRAY(
                SELECT {schema}._candidate(best.item_id, {schema}._trend_score(model, best.trend), 'popular')
                FROM {schema}._cluster_ids() one,
                     LATERAL (SELECT s.* FROM {schema}.item_stats s, {schema}._if_allowed(s.item_id, plain)
                              WHERE s.in_cluster = one.id
                              ORDER BY s.trend DESC, s.popularity DESC, s.item_id LIMIT filters.max_per_cluster) best
                ORDER BY best.trend DESC, best.popularity DESC, best.item_id);
            picks := {schema}._take(candidates, filters);
        END IF;
        IF NOT filters.is_boosted THEN
            RETURN picks;
        END IF;
        filters.include := boosted || ARRAY(SELECT item_id FROM unnest(picks));
    END IF;
    candidates := ARRAY(
        SELECT {schema}._candidate(best.item_id, best.boost * {schema}._trend_score(model, best.trend), 'popular')
        FROM (SELECT s.item_id, s.trend, s.popularity, boost, boost * s.trend AS boosted_trend
              FROM (SELECT * FROM {schema}.item_stats WHERE item_id = ANY (filters.include) OFFSET 0) s,
                   {schema}._boost(s.item_id, filters)
              WHERE (s.item_id IN (SELECT unnest(shunned))) = among_shunned
              ORDER BY boosted_trend DESC, s.popularity DESC, s.item_id OFFSET 0) best,
             {schema}._if_allowed(best.item_id, filters)
        ORDER BY best.boosted_trend DESC, best.popularity DESC, best.item_id LIMIT filters.depth);
    RETURN {schema}._take(candidates, filters);
END
$$;
