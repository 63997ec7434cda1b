-- How much of a history a list reads: the best `liked`, the latest `places` with at most so many `tied` in one, and the
-- latest `dislikes`. An abridgement keeps `spare` more of each. The planner folds a named type to constants, but no record.
CREATE OR REPLACE FUNCTION {schema}._history_limits()
RETURNS {schema}.history_limits
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT 400, 8, 400, 100, 40
$$;
