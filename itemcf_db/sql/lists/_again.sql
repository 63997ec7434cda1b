-- Those of a user's `own` items that they like, and how likely each is to be wanted again: the share of their orders
-- that held it, with late orders counting most. An order is all that they took at one time.
-- The preference, which grows with quantities, matters only while there are few orders to go by.
CREATE OR REPLACE FUNCTION {schema}._again(
    model {schema}.model, rater {schema}.user_key, basket {schema}.basket, own {schema}.item_key[]
)
RETURNS {schema}.sources
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    kinds text[] := ARRAY(SELECT {schema}._taken_kinds(model.has_purchases));
    again {schema}.sources;
BEGIN
    WITH taken AS (
        SELECT e.item_id, dense_rank() OVER (
                   ORDER BY {schema}._event_time(e.happened_at, (SELECT {schema}._end_of_time())) DESC) - 1 AS later
        FROM {schema}.events e WHERE e.user_id = rater AND e.amount > 0 AND e.kind = ANY (kinds)
    ), orders AS (
        SELECT 1 + (1 - 0.5 ^ least((coalesce(max(later), 0) + 1) / model.again_half_life, 50))
                   / (1 - 0.5 ^ (1 / model.again_half_life)) AS total, coalesce(max(later), 0) + 1 AS count
        FROM taken
    ), parts AS (
        SELECT item_id, 0.5 ^ least(later / model.again_half_life, 50) AS weight, NULL::float8 AS preference FROM taken
        UNION ALL
        SELECT item_id, NULL, {schema}._preference(model, rating) FROM {schema}._history(rater, basket.item_ids, basket.ratings)
    )
    SELECT array_agg(item_id), array_agg(model.again_weight * preference ^ (1.0 / orders.count) * coalesce(weight, 1) / orders.total)
    INTO again
    FROM orders,
         (SELECT item_id, max(preference) AS preference, sum(weight) AS weight FROM parts GROUP BY item_id) items
    WHERE preference > 0 AND (item_id IN (SELECT unnest(own))) IS TRUE  -- which is hashed, as a join may not be
      AND (weight IS NOT NULL OR (SELECT {schema}._has_stars())  -- a rating may stand for the taking, but a purchase of 0 not
           OR (SELECT true FROM {schema}.events e WHERE e.user_id = rater AND e.item_id = items.item_id LIMIT 1) IS NULL);
    RETURN again;
END
$$;
