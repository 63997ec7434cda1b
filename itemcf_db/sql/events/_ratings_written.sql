-- Where ratings are counted from events, a write to `ratings` is passed on to `events`, or the next count would undo it.
-- A 1 is one more purchase, another number replaces what was bought, and a pair that goes takes its events along.
CREATE OR REPLACE FUNCTION {schema}._ratings_written()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
BEGIN
    IF current_setting({schema}._counting_flag(), true) = 'on' THEN
        RETURN NULL;
    ELSIF (SELECT s.counts_events FROM {schema}.setup s WHERE s.only_row) IS NOT TRUE THEN
        RETURN NULL;
    ELSIF TG_OP = 'INSERT' THEN
        INSERT INTO {schema}.events (user_id, item_id, amount, happened_at)
        SELECT user_id, item_id, rating, rated_at FROM new_rows;
    ELSIF TG_OP = 'DELETE' THEN
        DELETE FROM {schema}.events WHERE ctid = ANY (ARRAY(
            SELECT e.ctid FROM old_rows gone, LATERAL (
                SELECT ctid FROM {schema}.events WHERE user_id = gone.user_id AND item_id = gone.item_id OFFSET 0) e));
    ELSIF EXISTS (SELECT user_id, item_id FROM old_rows EXCEPT SELECT user_id, item_id FROM new_rows) THEN
        RAISE feature_not_supported USING
            MESSAGE = 'These ratings are counted from events. Change the user or the item in the table events.';
    ELSE
        INSERT INTO {schema}.events (user_id, item_id, amount, happened_at)
        SELECT user_id, item_id, step.amount, rated_at
        FROM (SELECT user_id, item_id, rating, max(rated_at) FILTER (WHERE is_new) AS rated_at
              FROM (SELECT *, true AS is_new FROM new_rows UNION ALL SELECT *, false FROM old_rows) versions
              GROUP BY user_id, item_id, rating
              -- A new time alone means nothing, unless the rating is 1.
              HAVING bool_and(is_new) OR rating = 1 AND count(DISTINCT coalesce(rated_at, '-infinity')) = 2) written,
             LATERAL (SELECT -sum(CASE WHEN k.is_return THEN -abs(e.amount) WHEN k.weight > 0 THEN e.amount END) AS amount
                      FROM {schema}.events e JOIN {schema}._kinds() k USING (kind)
                      WHERE e.user_id = written.user_id AND e.item_id = written.item_id AND k.uses_up AND written.rating <> 1
                      UNION ALL SELECT written.rating) step
        WHERE step.amount <> 0;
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
