-- Text in lower case, with no accents, and with its words set apart by single spaces, also at both ends.
CREATE OR REPLACE FUNCTION {schema}._folded(given text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET standard_conforming_strings = on
AS $$
DECLARE
    folded text := given;
BEGIN
    IF octet_length(given) > length(given) AND getdatabaseencoding() = 'UTF8' THEN
        folded := regexp_replace(normalize(translate(given, unistr('\2019\2122'), ''' '), NFKD), '[\u0300-\u036f]', '', 'g');
        folded := regexp_replace(replace(folded, unistr('\00DF'), 'ss'), '[\u0152\u0153]', 'oe', 'g');
        folded := regexp_replace(folded, '[\u00a0\u2000-\u206f]', ' ', 'g');  -- curly quotes and dashes
        -- Thai, Japanese and Chinese have no spaces, so each sign is a word.
        folded := regexp_replace(folded, '([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])', ' \1 ', 'g');
        folded := translate(folded, unistr('\0141\0142\00D8\00F8\0110\0111\03C2'), unistr('lloodd\03C3'));
        -- Under the C locale, lower() knows neither Greek nor Cyrillic.
        SELECT translate(folded, string_agg(chr(capital), ''), string_agg(chr(capital + 32), '')) INTO folded
        FROM (SELECT generate_series(913, 937) UNION ALL SELECT generate_series(1040, 1071)) capitals(capital);
    END IF;
    folded := regexp_replace(lower(folded), '''(?=[st]\M)', '', 'g');  -- few type the apostrophe of Schindler's or don't
    RETURN regexp_replace(' ' || folded || ' ', '[[:space:][:punct:]]+', ' ', 'g');
END
$$;
