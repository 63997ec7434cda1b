CREATE OR REPLACE FUNCTION itemcf._apply_backlog()
RETURNS void
LANGUAGE sql
AS $$
    WITH taken AS (
        DELETE FROM itemcf.follow_backlog
        WHERE EXISTS (SELECT FROM itemcf.followed WHERE copied)
          AND ctid = ANY (ARRAY(SELECT ctid FROM itemcf.follow_backlog FOR UPDATE SKIP LOCKED))
        RETURNING change
    )
    SELECT itemcf._apply_followed(array_agg(change)) FROM taken HAVING count(*) > 0
$$;
