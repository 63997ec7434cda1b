-- A time such as 20240131 or 202401311230, or epoch seconds, milliseconds, microseconds or nanoseconds. NULL if it is none of them.
CREATE OR REPLACE FUNCTION {schema}._time_of_number(given float8)
RETURNS timestamptz
LANGUAGE sql STABLE
AS $$
    SELECT CASE WHEN given BETWEEN 19500101 AND 20991231 THEN {schema}._time_of_text(to_char(given, 'FM0000-00-00'))
                WHEN given BETWEEN 1950e8 AND 2100e8 THEN {schema}._time_of_text(to_char(given, 'FM0000-00-00 00:00'))
                WHEN given BETWEEN 1950e10 AND 2100e10 THEN {schema}._time_of_text(to_char(given, 'FM0000-00-00 00:00:00'))
                WHEN given BETWEEN -6e10 AND 1e11 THEN to_timestamp(given)
                WHEN abs(given) < 6e13 THEN to_timestamp(given / 1e3)
                WHEN abs(given) < 6e16 THEN to_timestamp(given / 1e6)
                WHEN abs(given) < 6e19 THEN to_timestamp(given / 1e9) END
$$;
