-- Candidates: the items that someone's likes speak for, with their scores.
CREATE OR REPLACE FUNCTION {schema}._relevant_candidates(
    model {schema}.model, item_ids {schema}.item_key[], preferences float8[], filters {schema}.list_filters
)
RETURNS TABLE (item_id {schema}.item_key, score float8, source text)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT scored.id, scored.score, 'neighbors'
    FROM (SELECT t.neighbor_id AS id, sum(t.preference * t.weight) AS score
          FROM {schema}._score_terms(item_ids, preferences, model.score_budget) t
          GROUP BY t.neighbor_id OFFSET 0) scored, {schema}._if_allowed(scored.id, filters)
    WHERE scored.score > 0
$$;
