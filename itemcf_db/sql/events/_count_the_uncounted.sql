-- Counts the pairs that their writers could not. A user whose pair is still locked waits, and holds up nobody else.
CREATE OR REPLACE FUNCTION {schema}._count_the_uncounted()
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    by_user boolean;
    batch record;
BEGIN
    FOREACH by_user IN ARRAY ARRAY[false, true] LOOP
        FOR batch IN
            SELECT array_agg(ctid) AS places, array_agg(user_id) AS users, array_agg(item_id) AS items,
                   array_agg(DISTINCT kind) AS kinds
            FROM (SELECT *, row_number() OVER () AS number
                  FROM (SELECT ctid, * FROM {schema}.uncounted FOR UPDATE SKIP LOCKED) free) numbered
            GROUP BY number / 1000, CASE WHEN by_user THEN user_id END
        LOOP
            IF {schema}._try_to_count(batch.users, batch.items, batch.kinds, most_ratings => NULL) THEN
                DELETE FROM {schema}.uncounted WHERE ctid = ANY (batch.places);
            END IF;
        END LOOP;
    END LOOP;
END
$$;
