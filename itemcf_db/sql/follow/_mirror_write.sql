-- Makes one statement's rows count at commit, as far as the writer can see. The worker reads their owners again.
-- `present` holds all of the source's rows of the users' written pairs, or is NULL where those were not read.
CREATE OR REPLACE FUNCTION {schema}._mirror_write(
    gone {schema}.followed_row[], added {schema}.followed_row[], present {schema}.followed_row[], has_ratings boolean
)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    IF gone IS NOT NULL THEN
        gone := ARRAY(SELECT r FROM {schema}._remembered(gone) r);
    END IF;
    IF has_ratings THEN
        PERFORM {schema}._mirror_ratings(
            ARRAY(SELECT r FROM {schema}._remembered(coalesce(present, added)) r), gone,
            keeps_later => present IS NULL AND gone IS NULL);
        RETURN;
    ELSIF present IS NOT NULL THEN
        PERFORM {schema}._mirror_events(
            ARRAY(SELECT r FROM {schema}._remembered(present) r),
            ARRAY(SELECT {schema}._event_key(user_id, item_id, kind, amount, happened_at, basket_id) FROM unnest(gone || added)),
            ARRAY(SELECT stored.ctid FROM (SELECT DISTINCT user_id, item_id FROM unnest(present || gone || added)) pair, LATERAL (
                SELECT ctid FROM {schema}.events WHERE user_id = pair.user_id AND item_id = pair.item_id OFFSET 0) stored));
        gone := ARRAY(SELECT r FROM unnest(gone) r WHERE r.user_id IS NULL);
        added := ARRAY(SELECT r FROM unnest(added) r WHERE r.user_id IS NULL);
    END IF;
    IF gone IS NOT NULL THEN
        DELETE FROM {schema}.events WHERE ctid = ANY (ARRAY(
            SELECT stored.ctid
            FROM (SELECT user_id, item_id, kind, amount, happened_at, basket_id, count(*) FROM unnest(gone)
                  GROUP BY user_id, item_id, kind, amount, happened_at, basket_id) g,
                 LATERAL (SELECT ctid
                          FROM (SELECT ctid, * FROM {schema}.events WHERE user_id = g.user_id AND item_id = g.item_id
                                UNION ALL
                                SELECT ctid, * FROM {schema}.events
                                WHERE user_id IS NULL AND basket_id = g.basket_id AND g.user_id IS NULL) e
                          WHERE (e.item_id, e.kind, e.amount, e.happened_at, e.basket_id)
                                IS NOT DISTINCT FROM (g.item_id, g.kind, g.amount, g.happened_at, g.basket_id)
                          LIMIT g.count) stored));
    END IF;
    IF added IS NOT NULL THEN
        INSERT INTO {schema}.events
        SELECT user_id, item_id, kind, amount, happened_at, basket_id FROM {schema}._remembered(added);
    END IF;
END
$$;
