-- Personal scores with lift, trend and boost blended in. At least the best `depth` are there.
-- Most are never looked up: only a standout passes the bounds on lift and trend, so the rest cannot reach the bar.
CREATE OR REPLACE FUNCTION {schema}._blended_scores(
    model {schema}.model, profile {schema}.profile, filters {schema}.list_filters, depth int
)
RETURNS TABLE (id {schema}.item_key, score float8, source text)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    WITH summed AS (
        SELECT * FROM {schema}._personal_scores(model, profile, filters)
    ), bar AS (
        SELECT likely.boost * whole.score AS score
        FROM (SELECT * FROM summed ORDER BY personal DESC LIMIT 3::bigint * depth) likely,
             {schema}._whole_score(model, likely.id, likely.personal) whole
        WHERE depth > 0
        ORDER BY 1 DESC OFFSET greatest(depth - 1, 0) LIMIT 1
    ), least_personal AS (
        -- An item that nobody has rated has a lift of 1.
        SELECT (bar.score - {schema}._trend_score(model, s.trend_bound))
               / (1 + model.lift_weight * (greatest(s.lift_bound, 1) - 1))
        FROM bar, {schema}.standouts s WHERE s.only_row
    )
    SELECT summed.id, summed.boost * whole.score, summed.source
    FROM summed, {schema}._whole_score(model, summed.id, summed.personal) whole
    WHERE summed.personal >= coalesce((TABLE least_personal), 0) OR summed.boost > 1
       OR summed.id IN (SELECT unnest(s.item_ids) FROM {schema}.standouts s WHERE s.only_row)
$$;
