-- Gives each pair in `source` its latest row, and deletes the claimed pairs that it lacks.
-- With `keeps_later`, the source may hold other rows of these pairs, so a stored rating that is later stays.
CREATE OR REPLACE FUNCTION {schema}._mirror_ratings(
    source {schema}.followed_row[], claimed {schema}.followed_row[], keeps_later boolean
)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    gone tid[];
BEGIN
    IF cardinality(claimed) > 0 THEN
        gone := ARRAY(
            SELECT (SELECT r.ctid FROM {schema}.ratings r
                    WHERE r.user_id = pair.user_id AND r.item_id = pair.item_id FOR UPDATE)
            FROM (SELECT user_id, item_id FROM unnest(claimed) EXCEPT SELECT user_id, item_id FROM unnest(source)) pair);
    END IF;
    IF cardinality(gone) > 0 THEN
        DELETE FROM {schema}.ratings WHERE ctid = ANY (gone);
    END IF;
    IF cardinality(source) > 0 THEN
        INSERT INTO {schema}.ratings (user_id, item_id, rating, rated_at)
        SELECT * FROM (
            SELECT DISTINCT ON (user_id, item_id) user_id, item_id, amount, happened_at FROM unnest(source)
            ORDER BY user_id, item_id, happened_at DESC NULLS LAST, place DESC, amount DESC
        ) latest
        -- So that a pair that is right already is not even locked.
        WHERE (SELECT (r.rating, r.rated_at) IS NOT DISTINCT FROM (amount, happened_at)
                      OR keeps_later AND r.rated_at > happened_at
               FROM {schema}.ratings r WHERE r.user_id = latest.user_id AND r.item_id = latest.item_id) IS NOT TRUE
        ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, rated_at = excluded.rated_at;
    END IF;
END
$$;
