-- Personal scores with lift, trend and boost blended in. At least the best `depth` that are allowed are there.
-- They are read in the order of their ceilings, and only while those reach the bar that the first few have set.
CREATE OR REPLACE FUNCTION {schema}._blended_scores(
    model {schema}.model, profile {schema}.profile, filters {schema}.list_filters, depth int
)
RETURNS TABLE (id {schema}.item_key, score float8, personal float8, content float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    WITH ranked AS MATERIALIZED (
        SELECT one.id, one.boost * whole.score AS score, one.personal, one.content, one.reach,
               row_number() OVER (ORDER BY one.reach DESC ROWS UNBOUNDED PRECEDING) AS place
        FROM (SELECT boost * sums.ceiling AS reach, boost, sums.id, sums.personal, sums.content  -- a key sorts faster in front
              FROM {schema}._ceilings(model, profile) sums, {schema}._boost(sums.id, filters)
              ORDER BY reach DESC OFFSET 0) one,
             {schema}._if_allowed(one.id, filters), {schema}._whole_score(model, one.id, one.personal) whole
    ), bar AS (
        SELECT likely.score FROM (SELECT score FROM ranked LIMIT 4::bigint * depth) likely
        WHERE depth > 0
        ORDER BY 1 DESC OFFSET greatest(depth - 1, 0) LIMIT 1
    )
    SELECT id, score, personal, content FROM ranked LIMIT (SELECT place FROM ranked WHERE reach < (TABLE bar) LIMIT 1)
$$;
