CREATE OR REPLACE FUNCTION {schema}._latest_dislikes(
    model {schema}.model, rater {schema}.user_key, basket {schema}.basket, count int
)
RETURNS TABLE (item_id {schema}.item_key, rating float8, rated_at timestamptz)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT h.item_id, h.rating, h.rated_at FROM {schema}._history(rater, basket.item_ids, basket.ratings, basket.times) h
    WHERE NOT {schema}._is_like(model, h.rating) AND (h.rating < 0 OR model.feedback = 'explicit')
    ORDER BY {schema}._event_time(h.rated_at, (SELECT {schema}._end_of_time())) DESC, h.item_id LIMIT count
$$;
