-- A value off the scale counts as the nearest end.
CREATE OR REPLACE FUNCTION {schema}._on_scale(model {schema}.model, rating float8)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT least(greatest(rating, model.low), model.high)
$$;
