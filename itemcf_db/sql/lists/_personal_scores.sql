-- The items that someone's own ratings speak for, with the personal part of their scores.
CREATE OR REPLACE FUNCTION {schema}._personal_scores(
    model {schema}.model, liked {schema}.sources, recent {schema}.sources, again {schema}.sources,
    filters {schema}.list_filters
)
RETURNS TABLE (id {schema}.item_key, personal float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT sums.id, sums.personal
    FROM (SELECT t.neighbor_id AS id, sum(t.strength * t.weight) AS personal
          FROM {schema}._score_terms(liked, recent, again, model.score_budget) t
          GROUP BY t.neighbor_id OFFSET 0) sums, {schema}._if_allowed(sums.id, filters)
    WHERE sums.personal > 0
$$;
