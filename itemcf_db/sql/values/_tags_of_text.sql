-- Tags as a printed list, or split on bars, or else on commas and semicolons.
CREATE OR REPLACE FUNCTION {schema}._tags_of_text(given text)
RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT ARRAY(
        SELECT tag FROM unnest(CASE
                   WHEN given ~ '^[[{{].*[]}}]$' THEN ARRAY(SELECT {schema}._listed_tags(given))
                   ELSE regexp_split_to_array(given, CASE WHEN given ~ '[|]' THEN '[|]' ELSE '[,;]' END) END) padded,
               btrim(padded) tag
        WHERE tag NOT IN ('', '\N', '(no genres listed)'))
$$;
