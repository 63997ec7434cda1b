-- The n included items of highest boosted trend that pass the filters.
CREATE OR REPLACE FUNCTION {schema}._popular_included(model {schema}.model, filters {schema}.list_filters)
RETURNS {schema}.recommendation[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    candidates {schema}.recommendation[] := ARRAY(
        SELECT {schema}._candidate(best.item_id, best.boost * {schema}._trend_score(model, best.trend), 'popular')
        FROM (SELECT *, boost * trend AS boosted_trend
              FROM (SELECT s.item_id, s.trend, s.popularity, boost
                    FROM {schema}.item_stats s, {schema}._boost(s.item_id, filters)
                    WHERE s.item_id = ANY (filters.include) OFFSET 0) included
              ORDER BY boosted_trend DESC, popularity DESC, item_id OFFSET 0) best,
             {schema}._if_allowed(best.item_id, filters)
        ORDER BY best.boosted_trend DESC, best.popularity DESC, best.item_id LIMIT filters.depth);
BEGIN
    RETURN {schema}._take(candidates, filters);
END
$$;
