-- Applies the followed writes that had to wait. A pair that is locked stays for next time, and one that a
-- constraint of the user's refuses counts as unusable, so neither holds up the rest.
CREATE OR REPLACE FUNCTION {schema}._apply_backlog()
RETURNS void
LANGUAGE plpgsql
SET lock_timeout = '20ms'
SET jit = off
AS $$
DECLARE
    batch record;
    pair record;
BEGIN
    FOR batch IN
        SELECT array_agg(ctid) AS places, array_agg(change) AS changes
        FROM (SELECT ctid, change, row_number() OVER () AS number
              FROM (SELECT ctid, change FROM {schema}.follow_backlog
                    WHERE EXISTS (SELECT FROM {schema}.followed WHERE copied) FOR UPDATE SKIP LOCKED) free) numbered
        GROUP BY number / 10000 ORDER BY number / 10000
    LOOP
        BEGIN
            DELETE FROM {schema}.follow_backlog WHERE ctid = ANY (batch.places);
            PERFORM {schema}._apply_followed(batch.changes);
        EXCEPTION WHEN lock_not_available OR deadlock_detected OR integrity_constraint_violation THEN
            FOR pair IN
                SELECT array_agg(ctid) AS places, array_agg(change) AS changes, sum((change).copies) AS copies
                FROM {schema}.follow_backlog WHERE ctid = ANY (batch.places)
                GROUP BY (change).user_id, (change).item_id
            LOOP
                BEGIN
                    DELETE FROM {schema}.follow_backlog WHERE ctid = ANY (pair.places);
                    PERFORM {schema}._apply_followed(pair.changes);
                EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
                    NULL;
                WHEN integrity_constraint_violation THEN
                    DELETE FROM {schema}.follow_backlog WHERE ctid = ANY (pair.places);
                    PERFORM {schema}._apply_followed(ARRAY[(NULL, NULL, NULL, NULL, pair.copies)::{schema}.followed_change]);
                END;
            END LOOP;
        END;
    END LOOP;
END
$$;
