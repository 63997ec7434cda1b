-- The n items that are most popular now and pass the filters: among the shunned, or else among the rest.
CREATE OR REPLACE FUNCTION {schema}._popular(
    model {schema}.model, filters {schema}.list_filters, shunned {schema}.item_key[], among_shunned boolean
)
RETURNS {schema}.recommendation[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
BEGIN
    IF among_shunned THEN
        model.trend_weight := 0;
        filters.include := ARRAY(SELECT unnest(shunned) INTERSECT SELECT unnest(coalesce(filters.include, shunned)));
    ELSE
        filters.exclude := filters.exclude || shunned;
    END IF;
    IF filters.include IS NULL AND filters.is_boosted THEN
        filters.include := {schema}._boost_contenders(model, filters);
    END IF;
    IF filters.include IS NULL THEN
        RETURN {schema}._leaders(model, filters);
    END IF;
    RETURN {schema}._popular_included(model, filters);
END
$$;
