-- The members of a list as JSON, Python or PostgreSQL prints one, or their names where they are objects.
-- The patterns are those of inputs/check/items.py.
CREATE OR REPLACE FUNCTION {schema}._listed_tags(given text)
RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
AS $function$
    SELECT CASE WHEN member ~ $p$^"([^"\\[:cntrl:]]|\\["\\/]|\\u(?!0000|[dD][89a-fA-F])[0-9a-fA-F]{{4}})*"$$p$
                     AND current_setting('server_encoding') = 'UTF8'  -- so that the cast cannot fail
                THEN member::json #>> '{{}}'
                ELSE regexp_replace(member, $p$^["'](.*)["']$$p$, '\1') END
    FROM regexp_matches(given, CASE WHEN given ~ '^\[\s*[{{]' THEN $p$["']name["']\s*:\s*("(?:[^"\\]|\\.)*"|'[^']*')$p$
                                    WHEN given ~ $p$^[{{].*[^'][}}]$$p$ THEN $p$("(?:[^"\\]|\\.)*"|[^{{}}",\s][^{{}}",]*)$p$
                                    ELSE $p$("(?:[^"\\]|\\.)*"|'[^']*'|[^][{{}}"',\s][^][{{}}",]*)$p$ END, 'g') found,
         unnest(found) member
    WHERE member NOT IN ('null', 'NULL', 'None')
$function$;
