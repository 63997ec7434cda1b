-- What most of a personal score is from.
CREATE OR REPLACE FUNCTION {schema}._main_source(personal float8, content float8)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT CASE WHEN 2 * content > personal THEN 'content' ELSE 'neighbors' END
$$;
