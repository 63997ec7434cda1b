-- A boosted trend that each of the best n items reaches: the last one's, in a list drawn from a few likely items.
CREATE OR REPLACE FUNCTION {schema}._boosted_bar(
    model {schema}.model, filters {schema}.list_filters, most_boosted {schema}.item_key[]
)
RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    deeper {schema}.list_filters := filters;
BEGIN
    deeper.n := 4 * least(filters.n, 100000000);
    IF filters.max_per_cluster IS NULL THEN
        deeper.depth := deeper.n;
    ELSE
        deeper.max_per_cluster := 4 * least(filters.max_per_cluster, 100000000);
    END IF;
    filters.include := most_boosted || ARRAY(SELECT item_id FROM unnest({schema}._leaders(model, deeper)));
    model.trend_weight := model.trend_total;  -- so that a score is a trend
    RETURN (SELECT min(score) * (1 - 1e-9) FROM unnest({schema}._popular_included(model, filters)));
END
$$;
