-- A basket, with the user's items that have events but no rating, as likes.
CREATE OR REPLACE FUNCTION {schema}._with_unrated(model {schema}.model, rater {schema}.user_key, basket {schema}.basket)
RETURNS {schema}.basket
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
BEGIN
    SELECT basket.item_ids || array_agg(p.item_id), basket.ratings || array_agg(model.preference_high),
           basket.times || array_agg(p.rated_at)
    INTO basket
    FROM {schema}._event_pairs() p
    WHERE p.user_id = rater AND p.rating > 0
      AND p.item_id NOT IN (SELECT h.item_id FROM {schema}._history(rater, basket.item_ids, NULL) h);
    RETURN basket;
END
$$;
