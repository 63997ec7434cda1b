-- The join at the heart of a list: each liked item adds preference * weight to its neighbours' scores.
-- The work is bounded. Only the 400 best-liked items count, and they share score_budget weights, largest
-- first, though each gets at least a hundredth of it.
CREATE OR REPLACE FUNCTION itemcf._score_terms(
    model itemcf.model, rater itemcf.user_key, basket itemcf.item_key[], basket_ratings float8[]
)
RETURNS TABLE (item_id itemcf.item_key, rating float8, preference float8, neighbor_id itemcf.item_key, weight real)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT liked.item_id, liked.rating, liked.preference, term.neighbor_id, term.weight
    FROM (
        SELECT best.*, model.score_budget / least(count(*) OVER (), 100) AS depth
        FROM (
            SELECT h.item_id, h.rating, itemcf._preference(model, h.rating) AS preference
            FROM itemcf._history(rater, basket, basket_ratings) h
            WHERE itemcf._preference(model, h.rating) > 0
            ORDER BY preference DESC, h.rated_at DESC NULLS LAST, h.item_id
            LIMIT 400
        ) best
    ) liked,
    LATERAL (
        SELECT unnest(list.neighbor_ids) AS neighbor_id, unnest(list.weights) AS weight
        FROM itemcf.weight_lists list WHERE list.item_id = liked.item_id
        LIMIT liked.depth
    ) term
$$;
