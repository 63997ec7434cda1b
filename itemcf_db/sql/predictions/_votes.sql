-- The join at the heart of a prediction: the k items most similar to the target that this user has rated.
CREATE OR REPLACE FUNCTION {schema}._votes(
    model {schema}.model, rater {schema}.user_key, basket {schema}.item_key[], basket_ratings float8[],
    target {schema}.item_key, user_center float8
)
RETURNS TABLE (item_id {schema}.item_key, similarity float8, rating float8, vote float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT nearest.item_id,
           list.similarities[nearest.place]::float8,
           nearest.rating,
           coalesce(list.intercepts[nearest.place], 0)
               + coalesce(list.slopes[nearest.place], 1) * {schema}._on_scale(model, nearest.rating) - user_center
    FROM (
        -- Appending nothing unpacks a long list once, instead of at every subscript.
        SELECT l.neighbor_ids, l.similarities || ARRAY[]::real[] AS similarities,
               l.intercepts || ARRAY[]::real[] AS intercepts, l.slopes || ARRAY[]::real[] AS slopes
        FROM {schema}.similarity_lists l WHERE l.item_id = target OFFSET 0
    ) list,
    LATERAL (
        SELECT rated.item_id, rated.rating, neighbor.place
        FROM (SELECT unnest(list.neighbor_ids) AS item_id,
                     generate_series(1, cardinality(list.neighbor_ids)) AS place) neighbor
        JOIN {schema}._history(rater, basket, basket_ratings) rated ON rated.item_id = neighbor.item_id
        WHERE rated.rating IS DISTINCT FROM model.unrated
        ORDER BY neighbor.place  -- lists are stored best first
        LIMIT model.neighbors
    ) nearest
$$;
