-- Counts source rows in and out, and gives each touched pair its latest remaining row.
CREATE OR REPLACE FUNCTION {schema}._apply_followed(changes {schema}.followed_change[])
RETURNS void
LANGUAGE plpgsql
SET enable_seqscan = off
SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan
SET jit = off
AS $$
DECLARE
    emptied tid[];
BEGIN
    -- Writers of one pair take turns here, and so see each other's rows below. The pair's row with no rating
    -- is only this lock. It is updated, not just locked, so that a stale snapshot fails instead of misreading.
    INSERT INTO {schema}.followed_rows AS f (user_id, item_id, copies)
    SELECT DISTINCT c.user_id, c.item_id, 0 FROM unnest(changes) c WHERE c.user_id IS NOT NULL ORDER BY 1, 2
    ON CONFLICT ON CONSTRAINT followed_rows_key DO UPDATE SET copies = 0;

    WITH counted AS (
        INSERT INTO {schema}.followed_rows AS f (user_id, item_id, rating, rated_at, copies)
        -- Unusable rows are counted per backend, so that their writers do not queue for one counter.
        SELECT c.user_id, c.item_id, CASE WHEN c.user_id IS NULL THEN pg_backend_pid() % 4096 ELSE c.rating END,
               c.rated_at, sum(c.copies)
        FROM unnest(changes) WITH ORDINALITY c
        GROUP BY 1, 2, 3, 4 ORDER BY max(c.ordinality)
        ON CONFLICT ON CONSTRAINT followed_rows_key DO UPDATE
        SET copies = f.copies + excluded.copies,
            arrival = CASE WHEN excluded.copies > 0 THEN excluded.arrival ELSE f.arrival END
        RETURNING f.ctid, f.copies, f.user_id, f.item_id
    )
    -- A count below zero is kept only while its insert may be in the backlog. Otherwise the user was forgotten.
    SELECT array_agg(c.ctid) INTO emptied FROM counted c
    WHERE c.user_id IS NOT NULL
      AND (c.copies = 0 OR c.copies < 0 AND NOT EXISTS (
               SELECT FROM {schema}.follow_backlog b WHERE (b.change).user_id = c.user_id AND (b.change).item_id = c.item_id));
    IF emptied IS NOT NULL THEN
        DELETE FROM {schema}.followed_rows WHERE ctid = ANY (emptied);
    END IF;

    WITH latest AS (
        SELECT pair.*, best.rating, best.rated_at
        FROM (SELECT DISTINCT c.user_id, c.item_id FROM unnest(changes) c WHERE c.user_id IS NOT NULL) pair
        LEFT JOIN LATERAL (
            SELECT f.rating, f.rated_at FROM {schema}.followed_rows f
            WHERE f.user_id = pair.user_id AND f.item_id = pair.item_id AND f.copies > 0
            ORDER BY f.rated_at DESC NULLS LAST, f.arrival DESC LIMIT 1
        ) best ON true
    ), gone AS (
        DELETE FROM {schema}.ratings r USING latest
        WHERE latest.rating IS NULL AND r.user_id = latest.user_id AND r.item_id = latest.item_id
    ), unlocked AS (
        DELETE FROM {schema}.followed_rows f USING latest
        WHERE latest.rating IS NULL AND f.user_id = latest.user_id AND f.item_id = latest.item_id AND f.rating IS NULL
    )
    INSERT INTO {schema}.ratings (user_id, item_id, rating, rated_at)
    SELECT * FROM latest WHERE rating IS NOT NULL
    ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, rated_at = excluded.rated_at;
END
$$;
