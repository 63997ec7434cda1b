-- The trigger on a followed table. Its arguments name the user, item, rating and time columns.
-- Whatever goes wrong on our side, the application's write goes through and ours waits in the backlog.
CREATE OR REPLACE FUNCTION {schema}._follow()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET timezone = 'UTC'
SET datestyle = 'ISO'
SET extra_float_digits = 1
SET lock_timeout = '50ms'
SET plan_cache_mode = force_generic_plan
SET jit = off
AS $$
DECLARE
    copies int;
    source text;
    written bigint;
    given record;
    changes {schema}.followed_change[];
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        SELECT array_agg((c.user_id, c.item_id, c.rating, c.rated_at, -c.copies)::{schema}.followed_change) INTO changes
        FROM (SELECT f.user_id, f.item_id, f.rating, f.rated_at, f.copies FROM {schema}.followed_rows f WHERE f.copies <> 0
              UNION ALL SELECT (change).* FROM {schema}.follow_backlog) c;
    END IF;
    -- An old row counts -1, and a new one +1.
    FOREACH copies IN ARRAY CASE TG_OP WHEN 'INSERT' THEN '{{1}}' WHEN 'DELETE' THEN '{{-1}}'
                                       WHEN 'UPDATE' THEN '{{-1, 1}}' ELSE '{{}}' END::int[] LOOP
        source := CASE WHEN TG_LEVEL = 'ROW' THEN CASE copies WHEN 1 THEN '(SELECT ($2).*)' ELSE '(SELECT ($1).*)' END
                       ELSE CASE copies WHEN 1 THEN 'new_rows' ELSE 'old_rows' END END;
        BEGIN
            -- Only this small query is planned anew for each write.
            EXECUTE 'SELECT array_agg(user_text) AS users, array_agg(item_text) AS items,
                            array_agg(rating_text) AS ratings, array_agg(time_text) AS times
                     FROM (' || {schema}._read_followed(source, TG_ARGV) || ') texts'
            INTO given USING OLD, NEW;
            changes := changes || ARRAY(
                SELECT (parsed.user_id, parsed.item_id, parsed.rating, parsed.rated_at, copies)::{schema}.followed_change
                FROM unnest(given.users, given.items, given.ratings, given.times) texts(u, i, r, t),
                     {schema}._as_rating(texts.u, texts.i, texts.r, {schema}._as_time(texts.t)) parsed);
        EXCEPTION WHEN data_exception OR undefined_column THEN  -- the table has changed under us
            EXECUTE 'SELECT count(*) FROM ' || source || ' source' INTO written USING OLD, NEW;
            changes := changes || (NULL, NULL, NULL, NULL, copies * written)::{schema}.followed_change;
        END;
    END LOOP;
    IF TG_OP = 'UPDATE' THEN  -- most updates are to other columns, and cancel out
        changes := ARRAY(
            SELECT (c.user_id, c.item_id, c.rating, c.rated_at, sum(c.copies))::{schema}.followed_change
            FROM unnest(changes) c GROUP BY c.user_id, c.item_id, c.rating, c.rated_at HAVING sum(c.copies) <> 0);
    END IF;
    IF coalesce(cardinality(changes), 0) = 0 THEN
        RETURN NULL;
    END IF;

    -- Reading our tables would make SERIALIZABLE writers of unrelated rows conflict.
    IF current_setting('transaction_isolation') <> 'serializable' THEN
        BEGIN
            IF EXISTS (SELECT FROM {schema}.followed WHERE copied) THEN
                PERFORM {schema}._apply_followed(changes);
                RETURN NULL;
            END IF;
        EXCEPTION WHEN OTHERS THEN
            NULL;
        END;
    END IF;
    INSERT INTO {schema}.follow_backlog SELECT unnest(changes);
    RETURN NULL;
END
$$;
