-- The trigger on a followed table. Its arguments name the user, item, rating and time columns.
-- Whatever goes wrong on our side, the application's write goes through and ours waits in the backlog.
CREATE OR REPLACE FUNCTION itemcf._follow()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET timezone = 'UTC'
SET extra_float_digits = 1
SET lock_timeout = '200ms'
SET plan_cache_mode = force_generic_plan
SET jit = off
AS $$
DECLARE
    removed jsonb[];
    added jsonb[];
    changes itemcf.followed_change[];
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        SELECT array_agg((c.user_id, c.item_id, c.rating, c.rated_at, -c.copies)::itemcf.followed_change) INTO changes
        FROM (SELECT user_id, item_id, rating, rated_at, copies FROM itemcf.followed_rows WHERE copies <> 0
              UNION ALL SELECT (change).* FROM itemcf.follow_backlog) c;
    ELSE
        IF TG_LEVEL = 'ROW' THEN
            removed := CASE WHEN TG_OP <> 'INSERT' THEN ARRAY[to_jsonb(OLD)] END;
            added := CASE WHEN TG_OP <> 'DELETE' THEN ARRAY[to_jsonb(NEW)] END;
        ELSE
            IF TG_OP <> 'INSERT' THEN
                SELECT array_agg(itemcf._only(to_jsonb(source.*), TG_ARGV)) INTO removed FROM old_rows source;
            END IF;
            IF TG_OP <> 'DELETE' THEN
                SELECT array_agg(itemcf._only(to_jsonb(source.*), TG_ARGV)) INTO added FROM new_rows source;
            END IF;
        END IF;
        BEGIN
            SELECT array_agg((net.user_id, net.item_id, net.rating, net.rated_at, net.copies)::itemcf.followed_change
                             ORDER BY net.place)
            INTO changes
            FROM (SELECT parsed.*, max(given.place) AS place,
                         sum(CASE WHEN given.place <= cardinality(removed) THEN -1 ELSE 1 END) AS copies
                  FROM unnest(removed || added) WITH ORDINALITY given(source, place),
                       itemcf._followed_rating(given.source, TG_ARGV[0], TG_ARGV[1], TG_ARGV[2], TG_ARGV[3]) parsed
                  GROUP BY 1, 2, 3, 4) net
            WHERE net.copies <> 0;
        EXCEPTION WHEN data_exception THEN  -- the time column no longer holds times
            changes := ARRAY[(NULL, NULL, NULL, NULL, coalesce(cardinality(added), 0) - coalesce(cardinality(removed), 0))
                             ::itemcf.followed_change];
        END;
    END IF;
    IF changes IS NULL THEN
        RETURN NULL;
    END IF;

    BEGIN
        IF EXISTS (SELECT FROM itemcf.followed WHERE copied) THEN
            PERFORM itemcf._apply_backlog() WHERE EXISTS (SELECT FROM itemcf.follow_backlog);
            PERFORM itemcf._apply_followed(changes);
            RETURN NULL;
        END IF;
    EXCEPTION WHEN OTHERS THEN
        NULL;
    END;
    INSERT INTO itemcf.follow_backlog SELECT unnest(changes);
    PERFORM itemcf._notify();
    RETURN NULL;
END
$$;

REVOKE ALL ON FUNCTION itemcf._follow FROM PUBLIC;
