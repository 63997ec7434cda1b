-- Candidates: the items that someone's own ratings speak for, with their whole scores.
CREATE OR REPLACE FUNCTION {schema}._relevant_candidates(
    model {schema}.model, liked {schema}.sources, recent {schema}.sources, filters {schema}.list_filters
)
RETURNS TABLE (item_id {schema}.item_key, score float8, source text)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT summed.id,
           CASE WHEN model.lift_weight = 0 AND model.trend_weight = 0 THEN summed.personal
                ELSE (SELECT {schema}._lift(model, s.trend, s.popularity) * summed.personal
                             + {schema}._trend_score(model, s.trend)
                      FROM {schema}.item_stats s WHERE s.item_id = summed.id) END,
           'neighbors'
    FROM (SELECT t.neighbor_id AS id, sum(t.strength * t.weight) AS personal
          FROM {schema}._score_terms(liked, recent, model.score_budget) t
          GROUP BY t.neighbor_id OFFSET 0) summed, {schema}._if_allowed(summed.id, filters)
    WHERE summed.personal > 0
$$;
