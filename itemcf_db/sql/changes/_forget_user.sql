-- A user's ratings shift every mean, so only a full build removes their influence. A row with no item asks for one.
CREATE OR REPLACE FUNCTION {schema}._forget_user(rater {schema}.user_key)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    removed bigint;
BEGIN
    DELETE FROM {schema}.ratings r WHERE r.user_id = rater;
    GET DIAGNOSTICS removed = ROW_COUNT;
    DELETE FROM {schema}.followed_rows f WHERE f.user_id = rater;
    DELETE FROM {schema}.follow_backlog b WHERE (b.change).user_id = rater;
    -- The log notes each rating that came or went, which is the history that must be forgotten.
    DELETE FROM {schema}.changes WHERE change_id = ANY (ARRAY(
        SELECT c.change_id FROM {schema}.changes c WHERE c.user_id = rater AND c.item_id IS NOT NULL FOR UPDATE SKIP LOCKED));
    IF FOUND OR removed > 0 OR EXISTS (SELECT FROM {schema}.user_stats s WHERE s.user_id = rater) THEN
        INSERT INTO {schema}.changes (user_id, ratings) VALUES (rater, greatest(removed, 1));
    END IF;
    RETURN removed;
END
$$;
