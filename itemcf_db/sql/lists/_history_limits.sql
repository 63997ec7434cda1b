-- How much of a history a list reads: the best `liked`, the latest `places` with at most so many `tied` in one, and the
-- latest `dislikes`. An abridgement keeps `spare` more of each. The planner folds these to constants.
CREATE OR REPLACE FUNCTION {schema}._history_limits(OUT liked int, OUT places int, OUT tied int, OUT dislikes int, OUT spare int)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT 400, 8, 400, 100, 40
$$;
