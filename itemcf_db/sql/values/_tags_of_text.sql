-- Tags split on bars, or else on commas and semicolons. The text may be an array, as PostgreSQL or JSON prints one.
CREATE OR REPLACE FUNCTION {schema}._tags_of_text(given text)
RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT array_remove(
        CASE WHEN given ~ '^[[{{].*[]}}]$'
             THEN ARRAY(SELECT coalesce(tag[1], tag[2]) FROM regexp_matches(given, '"([^"]*)"|([^][{{}}", ]+)', 'g') tag)
             ELSE regexp_split_to_array(trim(coalesce(given, '')), CASE WHEN given ~ '[|]' THEN ' *[|] *' ELSE ' *[,;] *' END)
        END, '')
$$;
