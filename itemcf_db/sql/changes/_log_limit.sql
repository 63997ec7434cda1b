-- The most rows that the log of changes keeps apart.
CREATE OR REPLACE FUNCTION {schema}._log_limit()
RETURNS int
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT 50000
$$;
