-- Text in lower case, with no accents, and with its words set apart by single spaces, also at both ends.
CREATE OR REPLACE FUNCTION {schema}._folded(given text)
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT regexp_replace(
        ' ' || lower(CASE WHEN octet_length(given) > length(given) AND getdatabaseencoding() = 'UTF8'
                          THEN regexp_replace(normalize(given, NFD), '[' || chr(92) || 'u0300-' || chr(92) || 'u036f]', '', 'g')
                          ELSE given END) || ' ',
        '[[:space:][:punct:]]+', ' ', 'g')
$$;
