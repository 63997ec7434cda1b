-- Notes each item whose title or tags have changed. Its availability and boost need no refresh.
CREATE OR REPLACE FUNCTION {schema}._log_item_changes()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET jit = off
AS $$
DECLARE
    too_many int := {schema}._log_limit() + 1;
    items {schema}.item_key[];
BEGIN
    IF TG_OP = 'INSERT' THEN
        items := ARRAY(SELECT item_id FROM new_rows WHERE title IS NOT NULL OR cardinality(tags) > 0 LIMIT too_many);
    ELSIF TG_OP = 'DELETE' THEN
        items := ARRAY(SELECT item_id FROM old_rows WHERE title IS NOT NULL OR cardinality(tags) > 0 LIMIT too_many);
    ELSIF TG_OP = 'UPDATE' THEN
        items := ARRAY(
            SELECT DISTINCT item_id FROM (SELECT item_id, title, tags FROM old_rows
                                          UNION ALL SELECT item_id, title, tags FROM new_rows) versions
            GROUP BY item_id, title, tags HAVING count(*) = 1 LIMIT too_many);
    END IF;
    -- With nothing to build on yet, a note would only send the worker off in vain.
    IF cardinality(items) = 0 OR NOT EXISTS (SELECT FROM {schema}.model UNION ALL SELECT FROM {schema}.changes) THEN
        RETURN NULL;
    END IF;
    PERFORM {schema}._note_changes(coalesce(cardinality(items), too_many), NULL, items, NULL, NULL, are_edits => true);
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER log_inserts AFTER INSERT ON {schema}.items
    REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION {schema}._log_item_changes();
CREATE OR REPLACE TRIGGER log_updates AFTER UPDATE ON {schema}.items
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION {schema}._log_item_changes();
CREATE OR REPLACE TRIGGER log_deletes AFTER DELETE ON {schema}.items
    REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION {schema}._log_item_changes();
CREATE OR REPLACE TRIGGER log_truncates AFTER TRUNCATE ON {schema}.items
    EXECUTE FUNCTION {schema}._log_item_changes();
