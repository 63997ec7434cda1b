-- NULL, and no error, if the text is not a time, or if it could have the day or the month first.
CREATE OR REPLACE FUNCTION {schema}._time_of_text(given text)
RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT
AS $$
BEGIN
    IF given ~ '^-?[0-9]+(\.[0-9]*)?$' THEN
        RETURN {schema}._time_of_number(given::float8);
    END IF;
    given := regexp_replace(given, ' (?:GMT|UTC)([-+][0-9:]+)( \(.*\))?$', ' \1');  -- PostgreSQL takes GMT+1 to lie west
    given := regexp_replace(given, '( [-+][0-9][0-9][0-9][0-9]) [A-Z]+$', '\1');  -- Go gives an offset and a name
    given := regexp_replace(given, ' IST$', ' +05:30');  -- India's, as in a file, and not Israel's
    RETURN CASE WHEN given ~ '[0-9]' AND given !~ '^[0-9][0-9]?[-./][0-9]' THEN given::timestamptz END;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END
$$;
