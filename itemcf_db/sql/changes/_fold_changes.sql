-- Keeps the log bounded when nobody refreshes: past the limit it becomes one row that calls for a full build.
CREATE OR REPLACE FUNCTION {schema}._fold_changes(log_limit int)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    IF (SELECT count(*) FROM {schema}.changes) > log_limit THEN
        BEGIN
            WITH folded AS (
                DELETE FROM {schema}.changes
                WHERE change_id = ANY (ARRAY(SELECT change_id FROM {schema}.changes FOR UPDATE SKIP LOCKED))
                RETURNING ratings, changed_at
            )
            INSERT INTO {schema}.changes (ratings, changed_at)
            SELECT sum(ratings), min(changed_at) FROM folded HAVING count(*) > 0;
        EXCEPTION WHEN serialization_failure THEN
            NULL;  -- someone else has just taken those rows
        END;
    END IF;
END
$$;
