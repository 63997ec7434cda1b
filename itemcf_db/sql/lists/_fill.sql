-- The fill: tops a short list up with popular items.
CREATE OR REPLACE FUNCTION {schema}._fill(
    picks {schema}.recommendation[], shunned {schema}.item_key[], filters {schema}.list_filters
)
RETURNS {schema}.recommendation[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    depth int := {schema}._depth(filters);
    is_last boolean;
    candidates refcursor;
BEGIN
    filters.exclude := filters.exclude || ARRAY(SELECT item_id FROM unnest(picks));
    FOREACH is_last IN ARRAY ARRAY[false, true] LOOP
        EXIT WHEN cardinality(picks) = filters.n;
        OPEN candidates NO SCROLL FOR
        SELECT s.item_id, 0::float8, 'popular'
        FROM {schema}.item_stats s, {schema}._if_allowed(s.item_id, filters)
        WHERE (s.item_id IN (SELECT unnest(shunned))) = is_last
        ORDER BY s.popularity DESC, s.item_id LIMIT depth;
        picks := {schema}._take(candidates, filters, depth IS NULL, picks);
    END LOOP;
    RETURN picks;
END
$$;
