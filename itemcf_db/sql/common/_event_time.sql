-- A missing or mistaken time counts as the oldest of all. Pass (SELECT _end_of_time()), which is worked out only once.
CREATE OR REPLACE FUNCTION {schema}._event_time(rated_at timestamptz, end_of_time timestamptz)
RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT CASE WHEN rated_at <= end_of_time THEN rated_at ELSE '-infinity' END
$$;
