-- Some items, among which are the n of highest boosted trend. They are the boosted ones and the leaders of the rest or,
-- if that is fewer, the most boosted and those whose trend could reach the bar with any lesser boost.
CREATE OR REPLACE FUNCTION {schema}._boost_contenders(model {schema}.model, filters {schema}.list_filters)
RETURNS {schema}.item_key[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    most bigint := 4::bigint * filters.n + 20;
    boosted {schema}.item_key[];
    lesser_boost float8;
    bar float8;
    near {schema}.item_key[];
BEGIN
    LOOP
        SELECT array_agg(item_id), greatest(min(boost), 1) INTO boosted, lesser_boost
        FROM (SELECT i.item_id, i.boost FROM {schema}._items() i WHERE i.boost <> 1 ORDER BY i.boost DESC LIMIT most) top;
        EXIT WHEN cardinality(boosted) < most;
        bar := coalesce(bar, {schema}._boosted_bar(model, filters, boosted));
        near := ARRAY(
            SELECT s.item_id FROM {schema}.item_stats s WHERE s.trend >= bar / lesser_boost ORDER BY s.trend DESC LIMIT most);
        IF cardinality(near) < most THEN
            RETURN boosted || near;
        END IF;
        most := 4 * most;
    END LOOP;
    filters.exclude := filters.exclude || boosted;
    RETURN boosted || ARRAY(SELECT item_id FROM unnest({schema}._leaders(model, filters)));
END
$$;
