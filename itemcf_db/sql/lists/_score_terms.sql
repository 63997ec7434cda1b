-- The join at the heart of a list: each liked item adds preference * weight to its neighbours' scores.
-- The items share a budget of weights, largest first, though each gets at least a hundredth of it.
CREATE OR REPLACE FUNCTION {schema}._score_terms(item_ids {schema}.item_key[], preferences float8[], budget int)
RETURNS TABLE (item_id {schema}.item_key, preference float8, neighbor_id {schema}.item_key, weight real)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT liked.item_id, liked.preference, term.neighbor_id, term.weight
    FROM (SELECT unnest(item_ids) AS item_id, unnest(preferences) AS preference) liked,
         LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id, unnest(list.weights) AS weight
                  FROM {schema}.weight_lists list WHERE list.item_id = liked.item_id
                  LIMIT budget / least(cardinality(item_ids), 100)) term
$$;
