-- Where ratings are counted from events, to empty either table is to empty both. The schema may then hold stars again.
CREATE OR REPLACE FUNCTION {schema}._events_truncated()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    counts_events boolean := (SELECT s.counts_events FROM {schema}.setup s);
BEGIN
    IF counts_events IS NULL OR NOT counts_events AND TG_TABLE_NAME = 'ratings' THEN
        RETURN NULL;
    END IF;
    IF counts_events THEN
        PERFORM set_config({schema}._counting_flag(), 'on', true);
        DELETE FROM {schema}.ratings;
        DELETE FROM {schema}.events;
        PERFORM set_config({schema}._counting_flag(), '', true);
    END IF;
    DELETE FROM {schema}.uncounted;
    UPDATE {schema}.setup SET counts_events = NULL;
    INSERT INTO {schema}.changes (ratings) VALUES (0);
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER count_truncates AFTER TRUNCATE ON {schema}.events
    EXECUTE FUNCTION {schema}._events_truncated();
CREATE OR REPLACE TRIGGER record_truncates AFTER TRUNCATE ON {schema}.ratings
    EXECUTE FUNCTION {schema}._events_truncated();
