-- Keeps the log bounded when nobody refreshes: past the limit it becomes one row that calls for a full build.
CREATE OR REPLACE FUNCTION itemcf._fold_changes(log_limit int)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    -- Reading the log would make SERIALIZABLE writers conflict with each other, so they look only now and then.
    IF current_setting('transaction_isolation') = 'serializable' AND random() > 0.001 THEN
        RETURN;
    END IF;
    IF (SELECT max(change_id) - min(change_id) FROM itemcf.changes) > log_limit THEN
        BEGIN
            WITH folded AS (
                DELETE FROM itemcf.changes
                WHERE change_id = ANY (ARRAY(SELECT change_id FROM itemcf.changes FOR UPDATE SKIP LOCKED))
                RETURNING ratings, changed_at
            )
            INSERT INTO itemcf.changes (ratings, changed_at)
            SELECT sum(ratings), min(changed_at) FROM folded HAVING count(*) > 0;
        EXCEPTION WHEN serialization_failure THEN
            NULL;  -- someone else has just taken those rows
        END;
    END IF;
END
$$;
