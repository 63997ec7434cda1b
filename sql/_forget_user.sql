-- A user's ratings shift every mean, so only a full build removes their influence: ask for one.
CREATE OR REPLACE FUNCTION itemcf._forget_user(rater itemcf.user_key)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    removed bigint;
BEGIN
    DELETE FROM itemcf.ratings r WHERE r.user_id = rater;
    GET DIAGNOSTICS removed = ROW_COUNT;
    DELETE FROM itemcf.followed_rows f WHERE f.user_id = rater;
    DELETE FROM itemcf.follow_backlog b WHERE (b.change).user_id = rater;
    INSERT INTO itemcf.changes (ratings) VALUES (0);
    PERFORM itemcf._notify();
    RETURN removed;
END
$$;

REVOKE ALL ON FUNCTION itemcf._forget_user FROM PUBLIC;
