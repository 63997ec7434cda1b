-- A date past this is a mistake, and would stay the newest for ever.
CREATE OR REPLACE FUNCTION {schema}._end_of_time()
RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT now() + interval '24 hours'
$$;
