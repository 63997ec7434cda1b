-- Someone's best liked items, the most recent first among equals.
CREATE OR REPLACE FUNCTION {schema}._best_liked(
    model {schema}.model, rater {schema}.user_key, basket {schema}.basket, count int
)
RETURNS TABLE (item_id {schema}.item_key, rating float8, rated_at timestamptz, preference float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT h.item_id, h.rating, h.rated_at, {schema}._preference(model, h.rating) AS preference
    FROM {schema}._history(rater, basket.item_ids, basket.ratings, basket.times) h
    ORDER BY preference DESC, {schema}._event_time(h.rated_at, (SELECT {schema}._end_of_time())) DESC, h.item_id LIMIT count
$$;
