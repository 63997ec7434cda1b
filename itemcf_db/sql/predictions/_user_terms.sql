-- The user's part of a prediction, from their current ratings: their baseline (global mean + user bias),
-- and what the offset estimator subtracts from each rating.
CREATE OR REPLACE FUNCTION {schema}._user_terms(
    model {schema}.model, rater {schema}.user_key,
    basket {schema}.item_key[] DEFAULT NULL, basket_ratings float8[] DEFAULT NULL,
    OUT baseline float8, OUT center float8
)
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    mean float8;
    bias float8;
BEGIN
    SELECT cached.mean, cached.bias INTO mean, bias
    FROM {schema}.user_stats cached
    WHERE cached.user_id = rater AND basket IS NULL
      AND NOT EXISTS (SELECT FROM {schema}.changes c WHERE c.user_id = rater)
      AND NOT EXISTS (SELECT FROM {schema}.changes c WHERE c.user_id IS NULL AND c.item_id IS NULL);
    IF NOT FOUND THEN
        SELECT coalesce(avg(h.rating), model.global_mean),
               coalesce(sum(h.rating - model.global_mean - coalesce(
                   (SELECT s.bias FROM {schema}.item_stats s WHERE s.item_id = h.item_id), 0
               )), 0) / (count(*) + 5)
        INTO mean, bias
        FROM (SELECT item_id, {schema}._on_scale(model, rating) AS rating
              FROM {schema}._history(rater, basket, basket_ratings) WHERE rating IS DISTINCT FROM model.unrated) h;
    END IF;
    baseline := model.global_mean + bias;
    center := CASE WHEN model.estimator <> 'offset' THEN 0
                   WHEN model.centering = 'baseline' THEN baseline
                   WHEN model.centering = 'user' THEN mean
                   ELSE 0 END;
END
$$;
