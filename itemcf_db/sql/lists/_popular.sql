-- The n items that are most popular now and pass the filters: among the shunned, or else among the rest.
CREATE OR REPLACE FUNCTION {schema}._popular(
    model {schema}.model, filters {schema}.list_filters, shunned {schema}.item_key[], among_shunned boolean
)
RETURNS {schema}.recommendation[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    depth int := {schema}._depth(filters);
    candidates refcursor;
BEGIN
    IF filters.include IS NULL THEN
        OPEN candidates NO SCROLL FOR
        SELECT s.item_id, CASE WHEN among_shunned THEN 0 ELSE {schema}._trend_score(model, s.trend) END, 'popular'
        FROM {schema}.item_stats s, {schema}._if_allowed(s.item_id, filters)
        WHERE (s.item_id IN (SELECT unnest(shunned))) = among_shunned
        ORDER BY s.trend DESC, s.popularity DESC, s.item_id LIMIT depth;
    ELSE  -- the same, without walking the whole catalogue for a few items
        OPEN candidates NO SCROLL FOR
        SELECT s.item_id, CASE WHEN among_shunned THEN 0 ELSE {schema}._trend_score(model, s.trend) END, 'popular'
        FROM (SELECT * FROM {schema}.item_stats WHERE item_id = ANY (filters.include) OFFSET 0) s,
             {schema}._if_allowed(s.item_id, filters)
        WHERE (s.item_id IN (SELECT unnest(shunned))) = among_shunned
        ORDER BY s.trend DESC, s.popularity DESC, s.item_id LIMIT depth;
    END IF;
    RETURN {schema}._take(candidates, filters, depth IS NULL);
END
$$;
