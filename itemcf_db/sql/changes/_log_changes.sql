-- Notes each changed rating in the writer's own transaction, so a change is seen exactly when it commits.
-- Writers only append, and so wait neither for a build nor for each other.
CREATE OR REPLACE FUNCTION {schema}._log_changes()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET jit = off
AS $$
DECLARE
    log_limit CONSTANT int := {schema}._log_limit();
    changed bigint;
    users {schema}.user_key[];
    items {schema}.item_key[];
    old_ratings float8[];
    old_times timestamptz[];
BEGIN
    IF TG_OP = 'INSERT' THEN
        SELECT count(*) INTO changed FROM new_rows;
        SELECT array_agg(user_id), array_agg(item_id) INTO users, items FROM new_rows WHERE changed <= log_limit;
    ELSIF TG_OP = 'DELETE' THEN
        SELECT count(*) INTO changed FROM old_rows;
        SELECT array_agg(user_id), array_agg(item_id), array_agg(rating), array_agg(rated_at)
        INTO users, items, old_ratings, old_times FROM old_rows WHERE changed <= log_limit;
    ELSIF TG_OP = 'UPDATE' THEN
        IF NOT EXISTS (SELECT FROM new_rows) THEN  -- as after most INSERT ... ON CONFLICT
            RETURN NULL;
        END IF;
        -- Set operations, since a join planned for one row would be reused for a million.
        WITH differing AS (
            SELECT user_id, item_id, rating, rated_at, bool_or(is_old) AS is_old
            FROM (SELECT user_id, item_id, rating, rated_at, true AS is_old FROM old_rows
                  UNION ALL SELECT user_id, item_id, rating, rated_at, false FROM new_rows) versions
            GROUP BY user_id, item_id, rating, rated_at HAVING count(*) = 1
        ), pairs AS (
            SELECT user_id, item_id, max(rating) FILTER (WHERE is_old) AS rating,
                   max(rated_at) FILTER (WHERE is_old) AS rated_at
            FROM differing GROUP BY user_id, item_id
        )
        SELECT (SELECT count(*) FROM pairs), array_agg(user_id), array_agg(item_id), array_agg(rating), array_agg(rated_at)
        INTO changed, users, items, old_ratings, old_times FROM (SELECT * FROM pairs LIMIT log_limit) listed;
    ELSE
        INSERT INTO {schema}.changes (ratings) SELECT greatest(1, sum(s.ratings)) FROM {schema}.item_stats s;
        RETURN NULL;
    END IF;
    PERFORM {schema}._note_changes(changed, users, items, old_ratings, old_times);
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER log_inserts AFTER INSERT ON {schema}.ratings
    REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION {schema}._log_changes();
CREATE OR REPLACE TRIGGER log_updates AFTER UPDATE ON {schema}.ratings
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION {schema}._log_changes();
CREATE OR REPLACE TRIGGER log_deletes AFTER DELETE ON {schema}.ratings
    REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION {schema}._log_changes();
CREATE OR REPLACE TRIGGER log_truncates AFTER TRUNCATE ON {schema}.ratings
    EXECUTE FUNCTION {schema}._log_changes();
