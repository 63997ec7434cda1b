-- The join at the heart of a list: each of someone's items adds strength * weight to its neighbours' scores.
-- All kinds of list are unnested in one place, so that each term passes through the fewest steps of the plan.
CREATE OR REPLACE FUNCTION {schema}._score_terms(profile {schema}.profile, budget int)
RETURNS TABLE (
    kind text, is_content boolean, item_id {schema}.item_key, strength float8, neighbor_id {schema}.item_key, weight real
)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT list.kind, list.is_content, list.item_id, list.strength, unnest(list.neighbor_ids), unnest(list.weights)
    FROM {schema}._source_lists(profile, budget) list
$$;
