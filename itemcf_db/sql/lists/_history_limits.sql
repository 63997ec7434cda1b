-- How much of a history a list reads: the best `liked`, with a budget cut into at most so many `sharers`; the latest
-- `places`, each counting `decay` times the one after it, with at most so many `tied` in one; and the latest `dislikes`.
-- An abridgement keeps `spare` more of each. The planner folds a named type to constants, but no record.
CREATE OR REPLACE FUNCTION {schema}._history_limits()
RETURNS {schema}.history_limits
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT 400, 100, 8, 0.6::float8, 400, 100, 40
$$;
