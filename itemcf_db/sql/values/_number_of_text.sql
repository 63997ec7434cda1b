-- NULL, and no error, if the text is not a number, or if its comma could be for thousands or decimals.
CREATE OR REPLACE FUNCTION {schema}._number_of_text(given text)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT CASE WHEN given ~ '^ *[-+]?([0-9]{{1,16}}([.,][0-9]{{0,200}})?|\.[0-9]{{1,200}})([eE][-+]?[0-9]{{1,2}})? *$'
                     AND given !~ '^ *[-+]?[1-9][0-9]{{0,2}},[0-9]{{3}} *$'
                THEN replace(given, ',', '.')::float8 END
$$;
