-- Whether a rating's preference is above 0.
CREATE OR REPLACE FUNCTION {schema}._is_like(model {schema}.model, rating float8)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT CASE WHEN model.feedback = 'implicit' THEN rating > 0
                WHEN rating = model.unrated THEN true
                ELSE rating > model.preference_low OR rating >= model.preference_high END
$$;
