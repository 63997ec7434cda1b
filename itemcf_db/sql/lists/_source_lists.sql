-- The stored lists of someone's items, each with how much it counts, and cut to its share of the budget of terms.
-- For each kind of term the items share a budget of weights, largest first, though each gets at least a hundredth.
CREATE OR REPLACE FUNCTION {schema}._source_lists(profile {schema}.profile, budget int)
RETURNS TABLE (
    kind text, is_content boolean, item_id {schema}.item_key, strength float8,
    neighbor_ids {schema}.item_key[], weights real[]
)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT 'neighbor', false, source.item_id, source.strength, list.neighbor_ids[:source.terms], list.weights[:source.terms]
    FROM {schema}._each_source(profile.liked, budget) source,
         LATERAL (SELECT * FROM {schema}.weight_lists WHERE item_id = source.item_id OFFSET 0) list
    UNION ALL
    SELECT 'next', false, source.item_id, source.strength, list.neighbor_ids[:source.terms], list.weights[:source.terms]
    FROM {schema}._each_source(profile.recent, budget) source,
         LATERAL (SELECT * FROM {schema}.next_lists WHERE item_id = source.item_id OFFSET 0) list
    UNION ALL
    SELECT 'content', true, source.item_id, source.strength, list.neighbor_ids[:list.terms], list.weights[:list.terms]
    FROM {schema}._each_source(profile.described, budget / 2) source,
         LATERAL (SELECT *, least(source.terms, array_position(weights, 0) - 1) AS terms  -- those of 0 come last
                  FROM {schema}.content_lists WHERE item_id = source.item_id AND weights[1] > 0 OFFSET 0) list
    UNION ALL
    SELECT 'again', false, source.item_id, source.strength, ARRAY[source.item_id],
           ARRAY[coalesce((SELECT s.reorders::real FROM {schema}.item_stats s WHERE s.item_id = source.item_id), 1)]
    FROM {schema}._each_source(profile.again, budget) source
$$;
