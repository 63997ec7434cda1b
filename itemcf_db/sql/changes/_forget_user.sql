-- A user's ratings shift every mean, so only a full build removes their influence. A row with no item asks for one.
CREATE OR REPLACE FUNCTION {schema}._forget_user(rater {schema}.user_key)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    caller name := coalesce(nullif(current_setting('role'), 'none'), session_user);
    ratings_table regclass := pg_typeof(NULL::{schema}.ratings)::text;
    is_open_to_all boolean := (
        SELECT bool_or(has_function_privilege('public', p.oid, 'EXECUTE'))
        FROM pg_class c JOIN pg_proc p ON p.pronamespace = c.relnamespace
        WHERE c.oid = ratings_table AND p.proname = '_forget_user');
    removed bigint;
    had_events boolean;
BEGIN
    -- A restore without privileges lets everybody call this.
    IF is_open_to_all AND NOT has_table_privilege(caller, ratings_table, 'DELETE') THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied for table ratings';
    END IF;
    PERFORM set_config({schema}._counting_flag(), 'on', true);
    DELETE FROM {schema}.events e WHERE e.user_id = rater;
    had_events := FOUND;
    DELETE FROM {schema}.ratings r WHERE r.user_id = rater;
    GET DIAGNOSTICS removed = ROW_COUNT;
    PERFORM set_config({schema}._counting_flag(), '', true);
    DELETE FROM {schema}.uncounted WHERE ctid = ANY (ARRAY(
        SELECT u.ctid FROM {schema}.uncounted u WHERE u.user_id = rater FOR UPDATE SKIP LOCKED));
    -- A row that is locked is being replaced by a build, and goes with the next.
    DELETE FROM {schema}.long_histories WHERE user_id = (
        SELECT h.user_id FROM {schema}.long_histories h WHERE h.user_id = rater FOR UPDATE SKIP LOCKED);
    DELETE FROM {schema}.followed_owners f WHERE f.user_id = rater;
    DELETE FROM {schema}.follow_queue WHERE ctid = ANY (ARRAY(
        SELECT q.ctid FROM {schema}.follow_queue q WHERE q.user_id = rater FOR UPDATE SKIP LOCKED));
    INSERT INTO {schema}.forgotten
    SELECT {schema}._user_hash(rater) WHERE had_events OR removed > 0 OR EXISTS (SELECT FROM {schema}.followed)
    ON CONFLICT DO NOTHING;
    -- The log notes each rating that came or went, which is the history that must be forgotten.
    DELETE FROM {schema}.changes WHERE change_id = ANY (ARRAY(
        SELECT c.change_id FROM {schema}.changes c WHERE c.user_id = rater AND c.item_id IS NOT NULL FOR UPDATE SKIP LOCKED));
    IF FOUND OR had_events OR removed > 0 OR EXISTS (SELECT FROM {schema}.user_stats s WHERE s.user_id = rater) THEN
        INSERT INTO {schema}.changes (user_id, ratings) VALUES (rater, greatest(removed, 1));
    END IF;
    RETURN removed;
END
$$;
