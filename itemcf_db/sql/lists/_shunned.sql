-- The close neighbours of someone's latest dislikes. In the fill they go last, however popular they are.
CREATE OR REPLACE FUNCTION {schema}._shunned(
    model {schema}.model, rater {schema}.user_key, basket {schema}.basket
)
RETURNS {schema}.item_key[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
BEGIN
    RETURN ARRAY(
        SELECT near.id
        FROM {schema}._latest_dislikes(model, rater, basket, ({schema}._history_limits()).dislikes)
             JOIN {schema}.weight_lists list USING (item_id),
             unnest(list.neighbor_ids[:10], list.weights[:10]) near(id, weight)
        WHERE near.weight > 0
    );
END
$$;
