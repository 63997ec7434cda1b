-- How much a rating counts as a like: 0 in the lowest third of the scale, rising to 1 at the top.
CREATE OR REPLACE FUNCTION {schema}._preference(model {schema}.model, rating float8)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT CASE WHEN model.feedback = 'implicit' OR rating >= model.preference_high THEN 1
                WHEN rating <= model.preference_low THEN 0
                ELSE 1 - ((model.preference_high - rating) / (model.preference_high - model.preference_low)) ^ 2 END
$$;
