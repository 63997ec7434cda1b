-- The close neighbours of the items that someone disliked. In the fill they go last, however popular they are.
CREATE OR REPLACE FUNCTION {schema}._shunned(
    model {schema}.model, rater {schema}.user_key, basket {schema}.basket
)
RETURNS {schema}.item_key[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
BEGIN
    RETURN ARRAY(
        SELECT near.id
        FROM {schema}._history(rater, basket.item_ids, basket.ratings, basket.times) h
        JOIN {schema}.weight_lists list USING (item_id),
             unnest(list.neighbor_ids[:10], list.weights[:10]) near(id, weight)
        WHERE NOT {schema}._is_like(model, h.rating) AND (h.rating < 0 OR model.feedback = 'explicit') AND near.weight > 0
    );
END
$$;
