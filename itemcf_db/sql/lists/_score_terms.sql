-- The join at the heart of a list: each of someone's items adds strength * weight to its neighbours' scores.
-- For each kind of term the items share a budget of weights, largest first, though each gets at least a hundredth.
CREATE OR REPLACE FUNCTION {schema}._score_terms(profile {schema}.profile, budget int)
RETURNS TABLE (
    kind text, is_content boolean, item_id {schema}.item_key, strength float8, neighbor_id {schema}.item_key, weight real
)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT 'neighbor', false, source.item_id, source.strength, term.neighbor_id, term.weight
    FROM {schema}._each_source(profile.liked, budget) source,
         LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id, unnest(list.weights) AS weight
                  FROM {schema}.weight_lists list WHERE list.item_id = source.item_id LIMIT source.terms) term
    UNION ALL
    SELECT 'next', false, source.item_id, source.strength, term.neighbor_id, term.weight
    FROM {schema}._each_source(profile.recent, budget) source,
         LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id, unnest(list.weights) AS weight
                  FROM {schema}.next_lists list WHERE list.item_id = source.item_id LIMIT source.terms) term
    UNION ALL
    SELECT 'content', true, source.item_id, source.strength, term.neighbor_id, term.weight
    FROM {schema}._each_source(profile.described, budget / 2) source,
         LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id, unnest(list.weights) AS weight
                  FROM {schema}.content_lists list WHERE list.item_id = source.item_id LIMIT source.terms) term
    UNION ALL
    SELECT 'again', false, source.item_id, source.strength, source.item_id,
           coalesce((SELECT s.reorders::real FROM {schema}.item_stats s WHERE s.item_id = source.item_id), 1)
    FROM {schema}._each_source(profile.again, budget) source
$$;
