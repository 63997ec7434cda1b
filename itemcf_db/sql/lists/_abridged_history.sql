-- A long history as a basket and no rater: what _abridgement kept, with the changes since and the given basket.
-- If too much has changed, both come back as they were given.
CREATE OR REPLACE FUNCTION {schema}._abridged_history(INOUT rater {schema}.user_key, INOUT basket {schema}.basket)
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    kept {schema}.long_histories := (SELECT h FROM {schema}.long_histories h WHERE h.user_id = rater);
    changed {schema}.item_key[];
    altered bigint;
BEGIN
    SELECT array_agg(c.item_id), count(DISTINCT c.item_id) FILTER (WHERE c.old_rating IS NOT NULL) INTO changed, altered
    FROM {schema}.changes c WHERE c.user_id = rater OR c.user_id IS NULL AND c.item_id IS NULL;
    -- A change with no item may have been to any.
    IF altered + coalesce(cardinality(basket.item_ids), 0) > ({schema}._history_limits()).spare
       OR array_position(changed, NULL) > 0 THEN
        RETURN;
    END IF;
    SELECT array_agg(id) || basket.item_ids, array_agg(rating) || basket.ratings, array_agg(rated_at) || basket.times
    INTO basket
    FROM (SELECT * FROM unnest(kept.item_ids, kept.ratings, kept.times) one(id, rating, rated_at)
          WHERE id NOT IN (SELECT unnest(changed))
          UNION ALL
          SELECT r.item_id, r.rating, r.rated_at FROM (SELECT DISTINCT unnest(changed) AS id) one,
                 LATERAL (SELECT * FROM {schema}.ratings WHERE user_id = rater AND item_id = one.id OFFSET 0) r) current
    WHERE id NOT IN (SELECT unnest(basket.item_ids));
    rater := NULL;
END
$$;
