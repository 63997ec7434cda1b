-- One prediction: a weighted average of the neighbours' votes, or the baseline where there are none.
CREATE OR REPLACE FUNCTION {schema}._prediction(
    model {schema}.model, rater {schema}.user_key, basket {schema}.item_key[], basket_ratings float8[],
    user_baseline float8, user_center float8, target {schema}.item_key
)
RETURNS TABLE (rating float8, source text, neighbors int, origin float8, total_weight float8, unclipped float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT {schema}._on_scale(model, answer.unclipped),
           CASE WHEN votes.neighbors > 0 THEN 'neighbors' ELSE 'baseline' END,
           votes.neighbors, start.origin, votes.total_weight, answer.unclipped
    FROM (
        SELECT count(*)::int AS neighbors,
               sum(v.similarity * v.vote) AS weighted_sum,
               sum(v.similarity) + model.damping AS total_weight
        FROM {schema}._votes(model, rater, basket, basket_ratings, target, user_center) v
    ) votes
    LEFT JOIN {schema}.item_stats item ON item.item_id = target,
    LATERAL (
        SELECT CASE WHEN votes.neighbors = 0 THEN user_baseline + coalesce(item.bias, 0)
                    WHEN model.estimator = 'offset' THEN user_center + item.center
                    ELSE 0 END AS origin
    ) start,
    LATERAL (SELECT start.origin + coalesce(votes.weighted_sum / votes.total_weight, 0) AS unclipped) answer
$$;
