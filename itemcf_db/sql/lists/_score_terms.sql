-- The join at the heart of a list: each of someone's items adds strength * weight to its neighbours' scores.
-- For each kind of term the items share a budget of weights, largest first, though each gets at least a hundredth.
CREATE OR REPLACE FUNCTION {schema}._score_terms(
    liked {schema}.sources, recent {schema}.sources, again {schema}.sources, budget int
)
RETURNS TABLE (kind text, item_id {schema}.item_key, strength float8, neighbor_id {schema}.item_key, weight real)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT 'neighbor', source.item_id, source.strength, term.neighbor_id, term.weight
    FROM (SELECT unnest(liked.item_ids) AS item_id, unnest(liked.strengths) AS strength) source,
         LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id, unnest(list.weights) AS weight
                  FROM {schema}.weight_lists list WHERE list.item_id = source.item_id
                  LIMIT budget / least(cardinality(liked.item_ids), 100)) term
    UNION ALL
    SELECT 'next', source.item_id, source.strength, term.neighbor_id, term.weight
    FROM (SELECT unnest(recent.item_ids) AS item_id, unnest(recent.strengths) AS strength) source,
         LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id, unnest(list.weights) AS weight
                  FROM {schema}.next_lists list WHERE list.item_id = source.item_id
                  LIMIT budget / least(cardinality(recent.item_ids), 100)) term
    UNION ALL
    SELECT 'again', source.item_id, source.strength, source.item_id,
           coalesce((SELECT s.reorders::real FROM {schema}.item_stats s WHERE s.item_id = source.item_id), 1)
    FROM (SELECT unnest(again.item_ids) AS item_id, unnest(again.strengths) AS strength) source
    WHERE again.item_ids IS NOT NULL
$$;
