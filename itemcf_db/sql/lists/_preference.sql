-- How much a rating counts as a like. Stars: 0 in the lowest third of the scale, rising to 1 at the top.
-- Counts of events: 1 for a typical count, and never as much as 2.
CREATE OR REPLACE FUNCTION {schema}._preference(model {schema}.model, rating float8)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT CASE WHEN model.feedback = 'implicit' THEN
                    CASE WHEN rating <= 0 THEN 0 WHEN model.typical_count IS NULL THEN 1
                         ELSE 2 * sqrt(rating) / (sqrt(rating) + sqrt(model.typical_count)) END
                WHEN rating = model.unrated THEN 0.6
                WHEN rating >= model.preference_high THEN 1
                WHEN rating <= model.preference_low THEN 0
                ELSE 1 - ((model.preference_high - rating) / (model.preference_high - model.preference_low)) ^ 2 END
$$;
