-- Gives each new kind a row in event_kinds.
CREATE OR REPLACE FUNCTION {schema}._learn_kinds(kinds text[])
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    IF NOT kinds <@ ARRAY(SELECT k.kind FROM {schema}.event_kinds k WHERE k.kind = ANY (kinds)) THEN
        INSERT INTO {schema}.event_kinds SELECT * FROM {schema}._like_known_kind(kinds) ORDER BY 1 ON CONFLICT DO NOTHING;
    END IF;
END
$$;
