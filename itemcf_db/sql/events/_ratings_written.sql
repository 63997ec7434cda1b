-- Where ratings are counted from events, a write to `ratings` is passed on to `events`, or the next count would undo it.
-- A 1 is one more purchase, any other number is the new total, and a pair that goes takes its events along.
CREATE OR REPLACE FUNCTION {schema}._ratings_written()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
BEGIN
    IF current_setting('itemcf.is_counting', true) = 'on' THEN
        RETURN NULL;
    ELSIF (SELECT s.counts_events FROM {schema}.setup s WHERE s.only_row) IS NOT TRUE THEN
        RETURN NULL;
    ELSIF TG_OP = 'INSERT' THEN
        INSERT INTO {schema}.events (user_id, item_id, amount, happened_at) TABLE new_rows;
    ELSIF TG_OP = 'DELETE' THEN
        DELETE FROM {schema}.events WHERE ctid = ANY (ARRAY(
            SELECT e.ctid FROM old_rows gone, LATERAL (
                SELECT ctid FROM {schema}.events WHERE user_id = gone.user_id AND item_id = gone.item_id OFFSET 0) e));
    ELSE
        -- Set operations, since a join planned for one row would be reused for a million.
        WITH pairs AS (
            SELECT user_id, item_id, max(rating) FILTER (WHERE is_old) AS before,
                   max(rating) FILTER (WHERE NOT is_old) AS after, max(rated_at) FILTER (WHERE NOT is_old) AS rated_at
            FROM ((SELECT *, true AS is_old FROM old_rows EXCEPT SELECT *, true FROM new_rows)
                  UNION ALL (SELECT *, false FROM new_rows EXCEPT SELECT *, false FROM old_rows)) versions
            GROUP BY user_id, item_id
        ), deleted AS (
            DELETE FROM {schema}.events WHERE ctid = ANY (ARRAY(
                SELECT e.ctid FROM pairs gone, LATERAL (
                    SELECT ctid FROM {schema}.events WHERE user_id = gone.user_id AND item_id = gone.item_id OFFSET 0) e
                WHERE gone.after IS NULL))
        )
        INSERT INTO {schema}.events (user_id, item_id, amount, happened_at)
        SELECT user_id, item_id, CASE WHEN after <> 1 AND before >= 1 THEN after - before ELSE after END, rated_at
        FROM pairs WHERE after IS NOT NULL;
    END IF;
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER record_inserts AFTER INSERT ON {schema}.ratings
    REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION {schema}._ratings_written();
CREATE OR REPLACE TRIGGER record_updates AFTER UPDATE ON {schema}.ratings
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION {schema}._ratings_written();
CREATE OR REPLACE TRIGGER record_deletes AFTER DELETE ON {schema}.ratings
    REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION {schema}._ratings_written();
