-- Whether the list is short, or its last pick scores less than the most popular item does by its trend alone.
CREATE OR REPLACE FUNCTION {schema}._needs_fill(model {schema}.model, picks {schema}.recommendation[], n int)
RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
BEGIN
    IF cardinality(picks) < n OR model.trend_weight = 0 THEN
        RETURN cardinality(picks) < n;
    END IF;
    RETURN (picks[n]).score < {schema}._trend_score(model, (SELECT max(s.trend) FROM {schema}.item_stats s));
END
$$;
