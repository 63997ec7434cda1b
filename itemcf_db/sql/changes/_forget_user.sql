-- A user's ratings shift every mean, so only a full build removes their influence: ask for one.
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
    IF removed > 0 OR EXISTS (SELECT FROM {schema}.user_stats s WHERE s.user_id = rater) THEN
        INSERT INTO {schema}.forgettings (user_id) VALUES (rater);
    END IF;
    RETURN removed;
END
$$;
