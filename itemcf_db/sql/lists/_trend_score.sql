-- What an item's share of the recent likes adds to its score, for everybody.
CREATE OR REPLACE FUNCTION {schema}._trend_score(model {schema}.model, trend float8)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT model.trend_weight * trend / model.trend_total
$$;
