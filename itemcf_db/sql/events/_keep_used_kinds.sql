-- A foreign key would have every writer of an event lock its kind's row, so this stands in for one.
CREATE OR REPLACE FUNCTION {schema}._keep_used_kinds()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    used text;
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        used := (SELECT e.kind FROM {schema}.events e LIMIT 1);
    ELSIF NEW.kind IS DISTINCT FROM OLD.kind THEN
        used := (SELECT e.kind FROM {schema}.events e WHERE e.kind = OLD.kind LIMIT 1);
    END IF;
    IF used IS NOT NULL THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('There are events of the kind %L. To have them count for nothing, set its weight to 0.', used);
    END IF;
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER keep_used_kinds AFTER DELETE OR UPDATE OF kind ON {schema}.event_kinds
    FOR EACH ROW EXECUTE FUNCTION {schema}._keep_used_kinds();
CREATE OR REPLACE TRIGGER keep_kinds_in_use AFTER TRUNCATE ON {schema}.event_kinds
    EXECUTE FUNCTION {schema}._keep_used_kinds();
