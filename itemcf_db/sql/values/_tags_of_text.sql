-- Tags split on bars, or else on commas and semicolons. The text may be an array, as PostgreSQL, JSON or Python prints one.
CREATE OR REPLACE FUNCTION {schema}._tags_of_text(given text)
RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT ARRAY(
        SELECT tag FROM unnest(CASE
            WHEN given ~ '^\[ *[{{]'  -- objects with names
            THEN ARRAY(SELECT (regexp_matches(given, '.name.: .(.*?).[,}}]', 'g'))[1])
            WHEN given ~ '^[[{{].*[]}}]$'
            THEN ARRAY(SELECT coalesce(part[1], part[2], part[3]) FROM regexp_matches(
                given, $pattern$"([^"]*)"|'([^']*)'|([^][{{}}"', ][^][{{}}",]*)$pattern$, 'g') part)
            ELSE regexp_split_to_array(given, CASE WHEN given ~ '[|]' THEN '[|]' ELSE '[,;]' END) END) padded,
             btrim(padded) tag
        WHERE tag NOT IN ('', '(no genres listed)'))
$$;
