-- NULL, and no error, if the text is not a number.
CREATE OR REPLACE FUNCTION {schema}._number_of_text(given text)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT CASE WHEN given ~ '^-?[0-9]{{1,16}}(\.[0-9]{{1,200}})?(e[-+][0-9]{{1,2}})?$' THEN given::float8 END
$$;
