-- The items that someone's own ratings speak for, with the personal part of their scores, and what most of it is from.
CREATE OR REPLACE FUNCTION {schema}._personal_scores(
    model {schema}.model, profile {schema}.profile, filters {schema}.list_filters
)
RETURNS TABLE (id {schema}.item_key, personal float8, boost float8, source text)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT sums.id, sums.personal, allowed.boost, CASE WHEN 2 * sums.content > sums.personal THEN 'content' ELSE 'neighbors' END
    FROM (SELECT t.neighbor_id AS id, sum(t.strength * t.weight) AS personal,
                 sum(t.strength * t.weight) FILTER (WHERE t.is_content) AS content
          FROM {schema}._score_terms(profile, model.score_budget) t
          GROUP BY t.neighbor_id OFFSET 0) sums, {schema}._if_allowed(sums.id, filters) allowed
    WHERE sums.personal > 0
$$;
