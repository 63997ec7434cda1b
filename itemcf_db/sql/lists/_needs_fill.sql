-- Whether the list is short, or its last pick scores less than a popular item may by its trend and boost alone.
CREATE OR REPLACE FUNCTION {schema}._needs_fill(model {schema}.model, picks {schema}.recommendation[], filters {schema}.list_filters)
RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
BEGIN
    IF cardinality(picks) < filters.n OR (picks[filters.n]).score = 0 THEN  -- as with a boost of 0
        RETURN true;
    ELSIF model.trend_weight = 0 THEN
        RETURN false;
    END IF;
    RETURN (picks[filters.n]).score < {schema}._trend_score(model, (SELECT max(s.trend) FROM {schema}.item_stats s))
        * CASE WHEN filters.is_boosted THEN greatest((SELECT max(i.boost) FROM {schema}._items() i WHERE i.boost <> 1), 1)
               ELSE 1 END;
END
$$;
