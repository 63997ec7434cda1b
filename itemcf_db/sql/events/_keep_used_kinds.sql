-- A foreign key would have every writer of an event lock its kind's row, so this stands in for one.
CREATE OR REPLACE FUNCTION {schema}._keep_used_kinds()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NEW.kind IS DISTINCT FROM OLD.kind AND EXISTS (SELECT FROM {schema}.events e WHERE e.kind = OLD.kind) THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('There are events of the kind %L. To have them count for nothing, set its weight to 0.', OLD.kind);
    END IF;
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER keep_used_kinds AFTER DELETE OR UPDATE OF kind ON {schema}.event_kinds
    FOR EACH ROW EXECUTE FUNCTION {schema}._keep_used_kinds();
