-- The items that someone's own ratings speak for, with the personal part of their scores, and how much of it is content.
CREATE OR REPLACE FUNCTION {schema}._personal_scores(model {schema}.model, profile {schema}.profile)
RETURNS TABLE (id {schema}.item_key, personal float8, content float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT t.neighbor_id, sum(t.strength * t.weight), sum(t.strength * t.weight) FILTER (WHERE t.is_content)
    FROM {schema}._score_terms(profile, model.score_budget) t
    GROUP BY t.neighbor_id HAVING sum(t.strength * t.weight) > 0
$$;
