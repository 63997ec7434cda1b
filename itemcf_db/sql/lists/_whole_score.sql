-- An item's score, from its personal part. It costs a look-up.
CREATE OR REPLACE FUNCTION {schema}._whole_score(model {schema}.model, item {schema}.item_key, personal float8)
RETURNS TABLE (score float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT coalesce(
        (SELECT {schema}._lift(model, s.trend, s.popularity) * personal + {schema}._trend_score(model, s.trend)
         FROM {schema}.item_stats s WHERE s.item_id = item),
        personal)  -- the item may have no ratings, or be newer than the model
$$;
