-- Epoch seconds, epoch milliseconds or a timestamp.
CREATE OR REPLACE FUNCTION {schema}._as_time(given text)
RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT CASE WHEN given !~ '^-?[0-9.]*$' THEN given::timestamptz
                WHEN given = '' THEN NULL
                WHEN given::float8 BETWEEN -1e10 AND 1e11 THEN to_timestamp(given::float8)
                WHEN given::float8 BETWEEN 1e11 AND 1e14 THEN to_timestamp(given::float8 / 1e3) END
$$;
