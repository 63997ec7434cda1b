-- What the spellings of one kind have in common.
CREATE OR REPLACE FUNCTION {schema}._plain_kind(kind text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT lower(translate(kind, ' _-', ''))
$$;
