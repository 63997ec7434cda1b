-- Notes each changed rating in the writer's own transaction, so a change is seen exactly when it commits.
-- Writers only append, and so never wait for a build.
CREATE OR REPLACE FUNCTION itemcf._log_changes()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET jit = off
AS $$
DECLARE
    log_limit CONSTANT int := 50000;
    changed bigint;
    users itemcf.user_key[];
    items itemcf.item_key[];
BEGIN
    IF TG_OP = 'INSERT' THEN
        SELECT count(*) INTO changed FROM new_rows;
        SELECT array_agg(user_id), array_agg(item_id) INTO users, items FROM new_rows WHERE changed <= log_limit;
    ELSIF TG_OP = 'DELETE' THEN
        SELECT count(*) INTO changed FROM old_rows;
        SELECT array_agg(user_id), array_agg(item_id) INTO users, items FROM old_rows WHERE changed <= log_limit;
    ELSIF TG_OP = 'UPDATE' THEN
        -- Set operations, since a join planned for one row would be reused for a million.
        WITH pairs AS (
            SELECT DISTINCT user_id, item_id
            FROM (SELECT user_id, item_id, rating FROM old_rows
                  UNION ALL SELECT user_id, item_id, rating FROM new_rows) versions
            GROUP BY user_id, item_id, rating HAVING count(*) = 1
        )
        SELECT (SELECT count(*) FROM pairs), array_agg(user_id), array_agg(item_id) INTO changed, users, items
        FROM (SELECT * FROM pairs LIMIT log_limit) listed;
    ELSE
        SELECT greatest(1, (SELECT sum(s.ratings) FROM itemcf.item_stats s)) INTO changed;
    END IF;

    IF changed = 0 THEN
        RETURN NULL;
    ELSIF changed > log_limit OR TG_OP = 'TRUNCATE' THEN
        INSERT INTO itemcf.changes (ratings) VALUES (changed);
    ELSE
        INSERT INTO itemcf.changes (user_id, item_id) SELECT unnest(users), unnest(items);
    END IF;
    PERFORM itemcf._fold_changes(log_limit), itemcf._notify();
    RETURN NULL;
END
$$;

REVOKE ALL ON FUNCTION itemcf._log_changes FROM PUBLIC;

CREATE OR REPLACE TRIGGER log_inserts AFTER INSERT ON itemcf.ratings
    REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION itemcf._log_changes();
CREATE OR REPLACE TRIGGER log_updates AFTER UPDATE ON itemcf.ratings
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION itemcf._log_changes();
CREATE OR REPLACE TRIGGER log_deletes AFTER DELETE ON itemcf.ratings
    REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION itemcf._log_changes();
CREATE OR REPLACE TRIGGER log_truncates AFTER TRUNCATE ON itemcf.ratings
    EXECUTE FUNCTION itemcf._log_changes();
