-- Whether text can be cast to an id of this type, with no error and no change of spelling.
CREATE OR REPLACE FUNCTION {schema}._fits(id text, id_type regtype)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT CASE id_type
        WHEN 'bigint'::regtype THEN
            CASE WHEN id ~ '^(0|-?[1-9][0-9]{{0,18}})$'
                 THEN id::numeric BETWEEN -9223372036854775808 AND 9223372036854775807 ELSE false END
        WHEN 'uuid'::regtype THEN id ~* '^[0-9a-f]{{8}}(-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}$'
        ELSE octet_length(id) BETWEEN 1 AND 1000
    END
$$;
