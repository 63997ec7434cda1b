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
    candidates refcursor;
    picks {schema}.recommendation[];
BEGIN
    IF among_shunned THEN
        model.trend_weight := 0;
    END IF;
    -- The index has the order of the items with no boost. Those that win there then meet the others.
    IF filters.include IS NULL THEN
        boosted := ARRAY(SELECT i.item_id FROM {schema}.items i WHERE i.boost <> 1);
        plain.exclude := filters.exclude || boosted;
        OPEN candidates NO SCROLL FOR
        SELECT s.item_id, {schema}._trend_score(model, s.trend), 'popular'
        FROM {schema}.item_stats s, {schema}._if_allowed(s.item_id, plain)
        WHERE (s.item_id IN (SELECT unnest(shunned))) = among_shunned
        ORDER BY s.trend DESC, s.popularity DESC, s.item_id LIMIT filters.depth;
        picks := {schema}._take(candidates, filters);
        IF NOT filters.is_boosted THEN
            RETURN picks;
        END IF;
        filters.include := boosted || ARRAY(SELECT item_id FROM unnest(picks));
    END IF;
    OPEN candidates NO SCROLL FOR
    SELECT s.item_id, allowed.boost * {schema}._trend_score(model, s.trend), 'popular'
    FROM (SELECT * FROM {schema}.item_stats WHERE item_id = ANY (filters.include) OFFSET 0) s,
         {schema}._if_allowed(s.item_id, filters) allowed
    WHERE (s.item_id IN (SELECT unnest(shunned))) = among_shunned
    ORDER BY allowed.boost * s.trend DESC, s.popularity DESC, s.item_id LIMIT filters.depth;
    RETURN {schema}._take(candidates, filters);
END
$$;
