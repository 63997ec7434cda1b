-- Sets these pairs' ratings to what their events add up to. It is safe to repeat, in any order.
CREATE OR REPLACE FUNCTION {schema}._count_pairs(users {schema}.user_key[], items {schema}.item_key[])
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_hashjoin = off
SET enable_mergejoin = off
SET jit = off
AS $$
DECLARE
    seen text := pg_current_snapshot();
    emptied_users {schema}.user_key[];
    emptied_items {schema}.item_key[];
BEGIN
    PERFORM set_config({schema}._counting_flag(), 'on', true);
    -- The first round locks the pairs. If anybody committed meanwhile, a second takes their events in.
    FOR round IN 1..2 LOOP
        WITH counted AS (
            SELECT asked.*, pair.rating, pair.rated_at
            FROM (SELECT DISTINCT * FROM unnest(users, items) ORDER BY 1, 2) asked(user_id, item_id)
            LEFT JOIN LATERAL (SELECT * FROM {schema}._event_pairs() p
                               WHERE p.user_id = asked.user_id AND p.item_id = asked.item_id OFFSET 0) pair ON true
            WHERE asked.user_id IS NOT NULL
        ), written AS (
            INSERT INTO {schema}.ratings (user_id, item_id, rating, rated_at) SELECT * FROM counted WHERE rating IS NOT NULL
            ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, rated_at = excluded.rated_at
        )
        SELECT array_agg(user_id), array_agg(item_id) INTO emptied_users, emptied_items FROM counted WHERE rating IS NULL;
        IF emptied_users IS NOT NULL THEN
            DELETE FROM {schema}.ratings r USING unnest(emptied_users, emptied_items) emptied(user_id, item_id)
            WHERE r.user_id = emptied.user_id AND r.item_id = emptied.item_id;
        END IF;
        EXIT WHEN seen = pg_current_snapshot()::text;
    END LOOP;
    PERFORM set_config({schema}._counting_flag(), '', true);
END
$$;
