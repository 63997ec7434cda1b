-- What a personal score is multiplied by. It is above 1 where the item now gets more than its usual share of likes.
CREATE OR REPLACE FUNCTION {schema}._lift(model {schema}.model, trend float8, popularity float8)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT 1 + model.lift_weight * (
        (trend + model.trend_of_new_like) / (popularity * model.trend_per_like + model.trend_of_new_like) - 1)
$$;
