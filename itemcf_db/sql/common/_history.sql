-- What someone has rated: a stored user's current ratings, or a basket. The other is NULL.
CREATE OR REPLACE FUNCTION {schema}._history(rater {schema}.user_key, basket {schema}.item_key[], basket_ratings float8[])
RETURNS TABLE (item_id {schema}.item_key, rating float8, rated_at timestamptz, place int)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT r.item_id, r.rating, r.rated_at, NULL::int FROM {schema}.ratings r WHERE r.user_id = rater
    UNION ALL
    SELECT unnest(basket), unnest(basket_ratings), NULL, generate_series(1, cardinality(basket)) WHERE basket IS NOT NULL
$$;
