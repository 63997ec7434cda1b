-- What someone has rated: a stored user's current ratings, a basket, or both. An item in both counts as in the basket.
CREATE OR REPLACE FUNCTION {schema}._history(
    rater {schema}.user_key, basket {schema}.item_key[], basket_ratings float8[], basket_times timestamptz[] DEFAULT NULL
)
RETURNS TABLE (item_id {schema}.item_key, rating float8, rated_at timestamptz, place int)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT r.item_id, r.rating, r.rated_at, NULL::int FROM {schema}.ratings r
    WHERE r.user_id = rater AND (basket IS NULL OR r.item_id <> ALL (basket))
    UNION ALL
    -- The planner takes this for a few rows, and so hashes a history once instead of every list that it meets.
    SELECT given.id, given.rating, given.rated_at, given.place::int
    FROM unnest(basket, basket_ratings, basket_times) WITH ORDINALITY given(id, rating, rated_at, place)
    WHERE basket IS NOT NULL
$$;
